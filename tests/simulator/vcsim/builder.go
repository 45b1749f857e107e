package main

import (
	"context"
	"encoding/json"
	"log"
	"maps"
	"net/url"
	"os"
	"path"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/esx"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/types"
)

type reference = types.ManagedObjectReference

// entry is one thing in the inventory. It names others by their inventory paths.
type entry struct {
	Kind       string
	Path       string
	Properties json.RawMessage // laid over the object, since the simulator's API ignores much of what it is sent
	Options    map[string]any  // a host's advanced options, or a VM's extraConfig
	Host, Pool string          // of a VM
	Hosts, VMs []string        // of a rule or a tag
	Mandatory  bool
	Avoid      bool // the rule keeps its VMs off its hosts
}

type builder struct {
	ctx       context.Context
	client    *vim25.Client
	registry  *simulator.Registry
	login     *url.Userinfo
	known     map[string]reference
	overlays  map[reference]json.RawMessage
	datastore string // the folder that every host mounts
	rest      *rest.Client
}

func newBuilder(ctx context.Context, client *vim25.Client, registry *simulator.Registry, login *url.Userinfo) *builder {
	b := &builder{ctx: ctx, client: client, registry: registry, login: login, datastore: must(os.MkdirTemp("", "store"))}
	b.known = map[string]reference{"/": client.ServiceContent.RootFolder}
	b.overlays = map[reference]json.RawMessage{}
	return b
}

// finish lays the properties over the objects. Done sooner, some would upset the calls that build the rest.
func (b *builder) finish() {
	for made, properties := range b.overlays {
		check(json.Unmarshal(properties, b.registry.Get(made)))
	}
	if b.rest != nil {
		check(b.rest.Logout(b.ctx))
	}
}

func (b *builder) find(path string) reference {
	found, ok := b.known[path]
	if !ok {
		log.Panicf("the estate has no %s yet", path)
	}
	return found
}

func (b *builder) findAll(paths []string) (found []reference) {
	for _, path := range paths {
		found = append(found, b.find(path))
	}
	return found
}

func (b *builder) await(task *object.Task, err error) types.AnyType {
	return must(must(task, err).WaitForResult(b.ctx)).Result
}

func (b *builder) add(e entry) {
	name := path.Base(e.Path)
	if e.Kind == "tag" {
		b.tag(path.Dir(e.Path), name, e)
		return
	}
	parent := b.find(path.Dir(e.Path))
	folder := object.NewFolder(b.client, parent)
	pool := object.NewResourcePool(b.client, parent)
	var made reference
	switch e.Kind {
	case "datacenter":
		made = b.datacenter(folder, name, e)
	case "folder":
		made = must(folder.CreateFolder(b.ctx, name)).Reference()
	case "cluster":
		cluster := must(folder.CreateCluster(b.ctx, name, types.ClusterConfigSpecEx{}))
		made, b.known[e.Path+"/Resources"] = cluster.Reference(), must(cluster.ResourcePool(b.ctx)).Reference()
	case "pool":
		made = must(pool.Create(b.ctx, name, types.DefaultResourceConfigSpec())).Reference()
	case "vapp":
		spec := simulator.NewVAppConfigSpec()
		made = must(pool.CreateVApp(b.ctx, name, types.DefaultResourceConfigSpec(), spec, nil)).Reference()
	case "host":
		made = b.host(parent, name, e)
	case "vm":
		made = b.vm(folder, name, e)
	case "rule":
		b.rule(object.NewClusterComputeResource(b.client, parent), name, e)
		return
	default:
		log.Panicf("no kind is called %s", e.Kind)
	}
	b.known[e.Path] = made
	if e.Properties != nil {
		b.overlays[made] = e.Properties
	}
}

func (b *builder) datacenter(parent *object.Folder, name string, e entry) reference {
	datacenter := object.NewDatacenter(b.client, esx.Datacenter.Self)
	if b.client.IsVC() {
		datacenter = must(parent.CreateDatacenter(b.ctx, name))
	}
	folders := must(datacenter.Folders(b.ctx))
	b.known[e.Path+"/vm"], b.known[e.Path+"/host"] = folders.VmFolder.Reference(), folders.HostFolder.Reference()
	return datacenter.Reference()
}

func (b *builder) host(parent reference, name string, e entry) reference {
	spec, made := types.HostConnectSpec{HostName: name}, esx.HostSystem.Self
	if parent.Type == "ClusterComputeResource" {
		made = b.await(object.NewClusterComputeResource(b.client, parent).AddHost(b.ctx, spec, true, nil, nil)).(reference)
	} else if b.client.IsVC() {
		made = b.await(object.NewFolder(b.client, parent).AddStandaloneHost(b.ctx, spec, true, nil, nil)).(reference)
	}
	remote := object.NewHostSystem(b.client, made)
	b.known[e.Path+"/Resources"] = must(remote.ResourcePool(b.ctx)).Reference()
	must(must(remote.ConfigManager().DatastoreSystem(b.ctx)).CreateLocalDatastore(b.ctx, "store", b.datastore))

	// Hosts share these parts of their template, so each gets its own before its properties are laid over it.
	host := b.registry.Get(made).(*simulator.HostSystem)
	host.Name = name
	host.Hardware = &types.HostHardwareInfo{SystemInfo: types.HostSystemInfo{Uuid: host.Hardware.SystemInfo.Uuid}}
	host.Summary.Config.Product = &host.Config.Product
	host.Config.Option = options(e.Options)
	return made
}

func (b *builder) vm(folder *object.Folder, name string, e entry) reference {
	spec := types.VirtualMachineConfigSpec{
		Name:    name,
		GuestId: "otherGuest",
		Files:   &types.VirtualMachineFileInfo{VmPathName: "[store]"},
	}
	pool, host := object.NewResourcePool(b.client, b.find(e.Pool)), object.NewHostSystem(b.client, b.find(e.Host))
	made := b.await(folder.CreateVM(b.ctx, spec, pool, host)).(reference)
	b.registry.Get(made).(*simulator.VirtualMachine).Config.ExtraConfig = options(e.Options)
	return made
}

func (b *builder) rule(cluster *object.ClusterComputeResource, name string, e entry) {
	vms := &types.ClusterVmGroup{ClusterGroupInfo: types.ClusterGroupInfo{Name: name + " VMs"}, Vm: b.findAll(e.VMs)}
	hosts := &types.ClusterHostGroup{ClusterGroupInfo: types.ClusterGroupInfo{Name: name + " hosts"}, Host: b.findAll(e.Hosts)}
	rule := &types.ClusterVmHostRuleInfo{
		ClusterRuleInfo: types.ClusterRuleInfo{Name: name, Enabled: types.NewBool(true), Mandatory: &e.Mandatory},
		VmGroupName:     vms.Name,
	}
	if e.Avoid {
		rule.AntiAffineHostGroupName = hosts.Name
	} else {
		rule.AffineHostGroupName = hosts.Name
	}
	add := types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd}
	b.await(cluster.Reconfigure(b.ctx, &types.ClusterConfigSpecEx{
		GroupSpec: []types.ClusterGroupSpec{{ArrayUpdateSpec: add, Info: vms}, {ArrayUpdateSpec: add, Info: hosts}},
		RulesSpec: []types.ClusterRuleSpec{{ArrayUpdateSpec: add, Info: rule}},
	}, true))
}

func (b *builder) tag(category, name string, e entry) {
	if b.rest == nil {
		b.rest = rest.NewClient(b.client)
		check(b.rest.Login(b.ctx, b.login))
	}
	manager := tags.NewManager(b.rest)
	_, _ = manager.CreateCategory(b.ctx, &tags.Category{Name: category}) // an earlier tag may have made it
	id := must(manager.CreateTag(b.ctx, &tags.Tag{Name: name, CategoryID: must(manager.GetCategory(b.ctx, category)).ID}))
	for _, vm := range b.findAll(e.VMs) {
		check(manager.AttachTag(b.ctx, id, vm))
	}
}

func options(values map[string]any) (list []types.BaseOptionValue) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if number, ok := value.(float64); ok {
			value = int64(number)
		}
		list = append(list, &types.OptionValue{Key: key, Value: value})
	}
	return list
}
