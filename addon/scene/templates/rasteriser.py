"""Drawing triangles off screen with Blender's `gpu` module, which also works with no graphics card."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ....tracking_core.cameras.camera import Camera

_NEAR, _FAR = 0.05, 100.0  # metres
_VERTEX = "void main() { gl_Position = position; place = corner.yz; triangle = corner.x; depth = position.w; }"
_FRAGMENT = "void main() { hit = vec4(triangle, place, depth); }"


def _start_gpu() -> None:
    """Without a window, Blender starts its GPU context only on demand, and before 5.2 only for a render."""
    if not bpy.app.background:
        return
    if hasattr(gpu, "init"):
        gpu.init()
        return
    scene, camera = bpy.data.scenes.new("Limber"), bpy.data.cameras.new("Limber")
    scene.camera = holder = bpy.data.objects.new("Limber", camera)
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "BLENDER_WORKBENCH", 4, 4
    scene.display.render_aa = "OFF"
    try:
        bpy.ops.render.render(scene=scene.name)
    finally:
        bpy.data.batch_remove([scene, holder, camera])


class Rasteriser:
    """Finds which of the `triangles` (F, 3) each pixel of a camera sees."""

    def __init__(self, triangles: np.ndarray, camera: Camera) -> None:
        _start_gpu()
        self._triangles, self._camera = triangles, camera
        self._corners = np.empty((len(triangles), 3, 3), "f4")
        self._corners[..., 0], self._corners[..., 1:] = np.arange(len(triangles))[:, None], np.eye(3)[:, 1:]
        passed = gpu.types.GPUStageInterfaceInfo("limber_hit")
        passed.flat("FLOAT", "triangle")
        passed.smooth("VEC2", "place")
        passed.smooth("FLOAT", "depth")
        program = gpu.types.GPUShaderCreateInfo()
        program.vertex_in(0, "VEC4", "position")
        program.vertex_in(1, "VEC3", "corner")
        program.vertex_out(passed)
        program.fragment_out(0, "VEC4", "hit")
        program.vertex_source(_VERTEX)
        program.fragment_source(_FRAGMENT)
        self._shader = gpu.shader.create_from_info(program)

    def draw(self, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Draw `vertices` (V, 3), given in the camera's axes. Rows run from the top.

        Returns:
            Each pixel's depth (H, W), 0 where there is nothing; and for the N covered pixels, the triangle (N,) and
            the weights of its corners (N, 3).
        """
        (width, height), depth = self._camera.size, vertices[:, 2:]
        # With Y down, the first row that the GPU hands back is the picture's top one.
        across = (vertices[:, :2] * self._camera.focal + (self._camera.centre + 0.5) * depth) * 2 / [
            width,
            height,
        ] - depth
        clip = np.hstack([across, (depth * (_FAR + _NEAR) - 2 * _FAR * _NEAR) / (_FAR - _NEAR), depth]).astype("f4")
        content = {"position": clip[self._triangles.ravel()], "corner": self._corners.reshape(-1, 3)}
        screen = gpu.types.GPUOffScreen(width, height, format="RGBA32F")
        with screen.bind():
            buffer = gpu.state.active_framebuffer_get()
            buffer.clear(color=(0, 0, 0, 0), depth=1)
            gpu.state.depth_test_set("LESS_EQUAL")
            gpu.state.depth_mask_set(True)
            batch_for_shader(self._shader, "TRIS", content).draw(self._shader)
            gpu.state.depth_mask_set(False)
            gpu.state.depth_test_set("NONE")
            pixels = buffer.read_color(0, 0, width, height, 4, 0, "FLOAT")
        screen.free()
        pixels.dimensions = width * height * 4
        hits = np.array(pixels, "f4").reshape(height, width, 4)
        covered = hits[hits[..., 3] > 0]
        shares = np.column_stack([1 - covered[:, 1:3].sum(axis=1), covered[:, 1:3]])
        return hits[..., 3], covered[:, 0].astype(int), shares
