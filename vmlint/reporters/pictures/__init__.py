"""Pictures for a terminal."""

from vmlint.reporters.pictures import esxi
from vmlint.reporters.scene import Scene
from vmlint.reporters.terminal import Display


def draw(scene: Scene, display: Display) -> str:
    return "\n\n".join(esxi.draw(placed, scene, display) for placed in scene.vms)
