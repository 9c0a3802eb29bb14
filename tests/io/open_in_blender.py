"""Run inside Blender: import a mesh file, and write what Blender made of it as JSON."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

np.bool = bool  # Blender 3.4's glTF importer uses this alias, which the NumPy beside it in Debian 12 lacks

source, target = sys.argv[-2:]
bpy.ops.wm.read_factory_settings(use_empty=True)
(bpy.ops.import_scene.gltf if source.endswith(".glb") else bpy.ops.wm.obj_import)(filepath=source)
(head,) = bpy.context.scene.objects
mesh = head.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
seen = {
    "corners": [list(head.matrix_world @ mesh.vertices[loop.vertex_index].co) for loop in mesh.loops],
    "uv": [list(corner.uv) for corner in mesh.uv_layers[0].data],
    "shape_keys": [key.name for key in head.data.shape_keys.key_blocks] if head.data.shape_keys else [],
    "images": [list(image.size) for image in bpy.data.images],
}
Path(target).write_text(json.dumps(seen))
