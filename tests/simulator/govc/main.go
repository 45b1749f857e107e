// Command govc is VMware's command-line client, cut down to the commands that the tests use.
//
// The published govc is a nested module that `go install` refuses, but its commands are in the library.
package main

import (
	"os"

	"github.com/vmware/govmomi/cli"
	_ "github.com/vmware/govmomi/cli/host"
	_ "github.com/vmware/govmomi/cli/object"
	_ "github.com/vmware/govmomi/cli/vm"
)

func main() {
	os.Exit(cli.Run(os.Args[1:]))
}
