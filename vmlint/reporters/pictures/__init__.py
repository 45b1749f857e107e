"""Pictures for a terminal. Each module has `draw(scene, display) -> str`."""

from importlib import import_module

from vmlint.reporters.scene import Scene
from vmlint.reporters.terminal import Display


def draw(scene: Scene, display: Display) -> str:
    if scene.vms:
        name = "esxi" if scene.vms[0].vm.hypervisor == "esxi" else "kvm"
    else:
        name = "kvm" if scene.hardware.stated.cpu_map else "host"
    picture: str = import_module(f"{__name__}.{name}").draw(scene, display)
    return picture
