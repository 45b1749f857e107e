"""The yardstick: one paged pyvmomi query for the properties that vmlint reads, with nothing done to the result."""

import json
import os
import ssl
import sys
from urllib.parse import urlsplit

from pyVim.connect import Disconnect, SmartConnect
from pyVmomi import vim, vmodl

url, ca_file, paths = urlsplit(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
query = vmodl.query.PropertyCollector
service = SmartConnect(
    host=url.hostname,
    port=url.port,
    user=os.environ["VMLINT_VCENTER_USER"],
    pwd=os.environ["VMLINT_VCENTER_PASSWORD"],
    sslContext=ssl.create_default_context(cafile=ca_file),
)
content = service.RetrieveContent()
view = content.viewManager.CreateContainerView(content.rootFolder, [getattr(vim, kind) for kind in paths], True)
members = query.TraversalSpec(type=vim.view.ContainerView, path="view")
wanted = query.FilterSpec(
    objectSet=[query.ObjectSpec(obj=view, skip=True, selectSet=[members])],
    propSet=[query.PropertySpec(type=getattr(vim, kind), pathSet=paths[kind]) for kind in paths],
)
page = content.propertyCollector.RetrievePropertiesEx([wanted], query.RetrieveOptions(maxObjects=200))
read = len(page.objects)
while page.token:
    page = content.propertyCollector.ContinueRetrievePropertiesEx(page.token)
    read += len(page.objects)
Disconnect(service)
print(read)
