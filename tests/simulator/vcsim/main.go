// Command vcsim serves an estate on VMware's simulator, with TLS on 127.0.0.1.
//
// It reads the estate as JSON from standard input, prints one line of JSON that says where it listens,
// and serves until standard input closes, so that it never outlives whoever started it.
package main

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/url"
	"os"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/simulator"
	_ "github.com/vmware/govmomi/vapi/simulator"
)

type estate struct {
	API        string
	Standalone bool // an ESXi host, not a vCenter
	User       string
	Password   string
	Objects    []entry // each after those that it names
}

func main() {
	var wanted estate
	check(json.NewDecoder(os.Stdin).Decode(&wanted))

	model := emptyModel(wanted.Standalone)
	model.ServiceContent.About.ApiVersion = wanted.API
	defer model.Remove()
	check(model.Create())
	model.Service.Listen = &url.URL{Host: "127.0.0.1:0", User: url.UserPassword(wanted.User, wanted.Password)}
	model.Service.TLS = new(tls.Config)
	model.Service.RegisterEndpoints = !wanted.Standalone
	server := model.Service.NewServer()

	ctx := context.Background()
	client := must(govmomi.NewClient(ctx, server.URL, true))
	builder := newBuilder(ctx, client.Client, model.Map(), server.URL.User)
	for _, object := range wanted.Objects {
		builder.add(object)
	}
	builder.finish()
	check(client.Logout(ctx))

	log.SetOutput(io.Discard) // tests break connections on purpose
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	address := map[string]string{"url": "https://" + server.URL.Host, "certificate": string(certificate)}
	check(json.NewEncoder(os.Stdout).Encode(address))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func emptyModel(standalone bool) *simulator.Model {
	if standalone {
		model := simulator.ESX()
		model.Machine, model.Datastore = 0, 0
		return model
	}
	full := simulator.VPX()
	return &simulator.Model{ServiceContent: full.ServiceContent, RootFolder: full.RootFolder}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
