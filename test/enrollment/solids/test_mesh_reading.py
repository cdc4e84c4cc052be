import io
import json
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image
from solid_sources import CAMERA, EXTENT, SHAPE, SIZES, carton, faces, obj_files, pose_at

from mitd_ros import MitdError, limits
from mitd_ros.enrollment.solids.meshes.packages import carton_mesh
from mitd_ros.enrollment.solids.meshes.reading import read_mesh
from mitd_ros.enrollment.solids.meshes.rendering import render

FILES = obj_files(carton())
FRONT = carton_mesh(faces("front"), **SIZES)
TRIANGLE = b"v 0 0 0 1 0 0\nv 0.1 0 0 0 1 0\nv 0 0.1 0 0 0 1\nf 1 2 3\n"


def drawn(mesh):
    return render(mesh, pose_at(35, 30), CAMERA.k, np.zeros(SHAPE, np.uint8))[0]


def looks_like(mesh, other):
    return cv2.absdiff(drawn(mesh), drawn(other)).mean() < 0.05


def without(*names):
    return {name: data for name, data in FILES.items() if name not in names}


def ply(properties, vertices, comment="", face="3 0 1 2", face_properties=""):
    head = "".join(f"property {one}\n" for one in ("float x", "float y", "float z", *properties))
    count, body = face.count("\n") + 1, "\n".join(" ".join(map(str, row)) for row in vertices)
    return (
        f"ply\nformat ascii 1.0\n{comment}element vertex {len(vertices)}\n{head}element face {count}\n"
        f"property list uchar int vertex_indices\n{face_properties}end_header\n{body}\n{face}\n"
    ).encode()


def glb(tree):
    text = json.dumps(tree).encode()
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text


def test_an_obj_is_the_same_from_a_folder_and_from_bytes(tmp_path):
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    assert looks_like(read_mesh(tmp_path / "tea.obj"), carton())
    assert looks_like(read_mesh(FILES), carton())


def test_a_texture_is_found_under_the_path_of_another_machine():
    materials = FILES["tea.mtl"].replace(b"map_Kd print", b"map_Kd C:\\scans\\PRINT")
    assert looks_like(read_mesh(FILES | {"tea.mtl": materials}), carton())


def test_textures_of_one_name_are_told_apart_by_their_folders():
    files = {f"scan/{name}".replace(".png", "/d.png"): data for name, data in FILES.items()}
    files["scan/tea.mtl"] = FILES["tea.mtl"].replace(b".png", b"/d.png")
    assert looks_like(read_mesh(files), carton())


def test_options_that_change_nothing_and_stray_vertices_are_passed_over():
    materials = FILES["tea.mtl"].replace(b"map_Kd", b"map_Kd -s 1.0 1.0 1 -o 0 0 0")
    mesh = read_mesh(FILES | {"tea.mtl": materials, "tea.obj": FILES["tea.obj"] + b"\nv 3 3 3\n"})
    assert looks_like(mesh, carton()) and np.ptp(mesh.bounds, axis=0) == pytest.approx(EXTENT)


def test_bytes_never_lead_to_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "print 0.png").write_bytes(FILES["print 0.png"])
    for path in ("print 0.png", str(tmp_path / "print 0.png")):
        with pytest.raises(MitdError, match="missing; send it along"):
            read_mesh(without("print 0.png") | {"tea.mtl": FILES["tea.mtl"].replace(b"print 0.png", path.encode())})


def test_a_glb_is_read_with_its_nodes_transforms():
    scene, shift = trimesh.Scene(), trimesh.transformations.translation_matrix((0, 0.03, 0))
    for number, texture in enumerate(carton().textures):
        visual = trimesh.visual.TextureVisuals(
            carton().uv * (1, -1) + (0, 1), image=Image.fromarray(texture[..., ::-1])
        )
        points, triangles = carton().points - shift[:3, 3], carton().triangles[carton().materials == number]
        scene.add_geometry(trimesh.Trimesh(points, triangles, visual=visual, process=False), transform=shift)
    assert looks_like(read_mesh({"tea.glb": scene.export(file_type="glb")}), carton())


def test_a_ply_may_have_a_texture():
    rows = np.column_stack([FRONT.points, FRONT.uv * (1, -1) + (0, 1)])
    data = ply(("float s", "float t"), rows, "comment TextureFile front.png\n", "3 0 1 2\n3 0 2 3")
    assert looks_like(read_mesh({"tea.ply": data, "front.png": FILES["print 0.png"]}), FRONT)


@pytest.mark.parametrize("kind", ["ply", "glb", "obj"])
def test_vertex_colours_are_read(kind):
    red_green_blue = np.uint8(255 * np.eye(3))
    data = trimesh.Trimesh(np.eye(3) / 10, [(0, 1, 2)], vertex_colors=red_green_blue).export(file_type=kind)
    mesh = read_mesh({f"tea.{kind}": data.encode() if kind == "obj" else data})
    assert np.array_equal(mesh.colours, red_green_blue[:, ::-1])


def test_face_colours_are_read():
    colours = "property uchar red\nproperty uchar green\nproperty uchar blue\n"
    data = ply((), FRONT.points, face="3 0 1 2 255 0 0\n3 0 2 3 0 0 255", face_properties=colours)
    assert read_mesh({"tea.ply": data}).colours.tolist() == [[0, 0, 255]] * 3 + [[255, 0, 0]] * 3


def test_a_mesh_that_is_inside_out_or_wound_both_ways_looks_the_same():
    mixed = carton().triangles.copy()
    mixed[::2] = mixed[::2, ::-1]
    for triangles in (carton().triangles[:, ::-1], mixed):
        assert looks_like(read_mesh(obj_files(replace(carton(), triangles=triangles))), carton())


def test_millimetres_are_caught_and_a_scale_mends_them():
    files = obj_files(carton(), units=1000)
    with pytest.raises(MitdError, match=r"160 units long.*scale=0\.001"):
        read_mesh(files)
    assert np.ptp(read_mesh(files, 0.001).bounds, axis=0) == pytest.approx(EXTENT)


@pytest.mark.parametrize("scale", [0, -1, float("nan"), "1", True, 1e30, 0.001])
def test_a_scale_that_cannot_be_is_refused(scale):
    with pytest.raises(MitdError, match="scale"):
        read_mesh(FILES, scale)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (without("tea.mtl"), "needs tea.mtl"),
        (without("print 2.png"), "needs print 2.png"),
        (FILES | {"print 2.png": b"text"}, "print 2.png is damaged"),
        (FILES | {"print 2.png": FILES["print 2.png"][:900]}, "cannot use"),
        (FILES | {"tea.mtl": FILES["tea.mtl"].replace(b"map_Kd", b"map_Kd -s 2 2 1")}, "scales or shifts"),
        (
            FILES | {"tea.mtl": FILES["tea.mtl"].replace(b"print 2.png", b"x.bin"), "x.bin": b"GIF89a"},
            "x.bin is damaged",
        ),
        (without("print 2.png") | dict.fromkeys(("a/print 2.png", "b/print 2.png"), FILES["print 2.png"]), "only one"),
        (
            {"tea.glb": glb({"materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"texCoord": 1}}}]})},
            "other coordinates",
        ),
        (without("tea.obj"), "exactly one"),
        ({"tea.obj": "text"}, "their bytes"),
        ({"tea.obj": b" "}, "is empty"),
        ({"tea.obj": b"v 0 0 0\nv 1 0 0\n"}, "no triangles"),
        ({"tea.obj": b"v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nf 1 2 3\n"}, "no texture"),
        ({"tea.obj": TRIANGLE.replace(b"v 0.1", b"v nan")}, "not finite"),
        ({"tea.obj": TRIANGLE.replace(b"0.1", b"0")}, "one place"),
        ({"tea.obj": TRIANGLE.replace(b"0.1", b"0.0002")}, "not in metres"),
        ({"tea.ply": ply((), np.eye(3), face="3 0 1 7")}, "cannot use"),
        ({"tea.ply": ply((), np.eye(3)).replace(b"face 1", b"face 9000000")}, "9000000 triangles"),
        ({"tea.glb": b"this is not a mesh at all"}, "cannot use"),
        ({"tea.glb": glb({"accessors": [{"count": 10**10}]})}, "limit"),
        ({"tea.glb": glb({"extensionsRequired": ["KHR_draco_mesh_compression"]})}, "without compression"),
        ("nowhere.obj", "cannot read"),
        ("tea.stl", "not an OBJ, PLY or GLB"),
        (io.BytesIO(), "a path or a dict"),
    ],
)
def test_a_bad_mesh_is_refused_with_its_cause(source, cause):
    with pytest.raises(MitdError, match=cause):
        read_mesh(source)


@pytest.mark.parametrize("limit", ["MAX_MESH_BYTES", "MAX_TRIANGLES", "MAX_VERTICES", "MAX_TEXTURES", "MAX_TEXELS"])
def test_the_limits_hold(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 4)
    with pytest.raises(MitdError, match="limit"):
        read_mesh(FILES)
