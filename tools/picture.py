"""Draws the manual's pictures from the gallery's results, with ParaView: pvpython tools/picture.py results docs"""

import csv
import sys
from pathlib import Path
from typing import Any

from matplotlib import pyplot
from paraview import simple

FRAMES, SPACING, PARTICLE_RADIUS, TOP_STRESS = (0, 14, 17, 24), 0.31, 0.0023, 6e4
# Each scene's unit of stress, the top of its scale, and the direction from it to the camera.
SOLIDS = {
    "sag": ("Pa", 2.5e5, (0.25, 0.3, 1)),
    "twist": ("MPa", 0.6, (0.5, 0.4, 1)),
    "finger": ("MPa", 0.2, (0.2, 0.25, 1)),
}
# Each scene's frame, the array that colours it, the top of its scale, its cell, and the direction to the camera.
FLOWS = {
    "hourglass": (14, "velocity", 1.2, 0.0043, (0, 0.15, 1)),
    "blade": (24, "plastic_strain", 3, 0.008, (0.4, 0.6, 1)),
    "snowball": (16, "velocity", 8, 0.005, (-0.2, 1, 0.45)),
    "dam": (17, "velocity", 2.5, 0.01, (0.25, 0.55, 1)),
    "forge": (20, "plastic_strain", 1.2, 2.2, (0, 0.12, 1)),
    "tap": (52, "velocity", 1.5, 0.006, (0, 0.2, 1)),
}
# Each scene's frame, the top of its scale of stress and its unit, the cell of any sand, and the way to the camera.
CONTACTS = {
    "gripper": (24, 6e3, "Pa", 0, (0.3, 0.25, 1)),
    "seal": (20, 2, "MPa", 0, (0.2, 0.15, 1)),
    "pile": (30, 2e3, "Pa", 0, (0.2, 0.35, 1)),
    "wheel": (33, 4e3, "Pa", 0.006, (-0.3, 0.55, 1)),
}


def white_view(width: int, height: int) -> Any:
    view = simple.CreateView("RenderView")
    view.ViewSize, view.OrientationAxesVisibility = [width, height], 0
    view.UseColorPaletteForBackground, view.Background = 0, [1, 1, 1]
    return view


def still(series: Any, frame: int) -> Any:
    return simple.ForceTime(Input=series, ForcedTime=series.TimestepValues[frame], IgnorePipelineTime=1)


def add_legend(view: Any, array: str, title: str, top: float) -> Any:
    colours = simple.GetColorTransferFunction(array)
    colours.ApplyPreset("Cool to Warm", True)
    colours.RescaleTransferFunction(0, top)
    legend = simple.GetScalarBar(colours, view)
    legend.Title, legend.ComponentTitle, legend.Orientation = title, "", "Horizontal"
    legend.WindowLocation, legend.TitleColor, legend.LabelColor = "Upper Right Corner", [0, 0, 0], [0, 0, 0]
    legend.AutomaticLabelFormat, legend.Visibility = 0, 1
    legend.RangeLabelFormat = legend.LabelFormat = "%g"
    return legend


def draw_drop(series: Any) -> Any:
    view = white_view(1400, 520)
    for place, frame in enumerate(FRAMES):
        shown = simple.Show(still(series, frame), view)
        shown.Representation, shown.GaussianRadius = "Point Gaussian", PARTICLE_RADIUS
        shown.Position = [SPACING * place, 0, 0]
        simple.ColorBy(shown, ("POINTS", "von_mises"))
    add_legend(view, "von_mises", "von Mises stress, Pa", TOP_STRESS)

    middle = SPACING * (len(FRAMES) - 1) / 2
    floor = simple.Show(simple.Box(XLength=6 * SPACING, YLength=0.01, ZLength=0.4, Center=[middle, -0.005, 0]), view)
    floor.AmbientColor, floor.Ambient, floor.Diffuse = [0.86, 0.87, 0.9], 1, 0
    simple.Render(view)
    view.CameraPosition, view.CameraFocalPoint, view.CameraViewAngle = [middle, 0.75, 2.4], [middle, 0.15, 0], 11
    return view


def draw_solid(series: Any, unit: str, top: float, toward_camera: tuple[float, float, float]) -> Any:
    """The last frame, over a ghost of the first."""
    view = white_view(560, 440)
    ghost = simple.Show(still(series, 0), view)
    simple.ColorBy(ghost, ("POINTS", ""))
    ghost.DiffuseColor, ghost.Opacity = [0.5, 0.5, 0.5], 0.12
    shown = simple.Show(still(series, -1), view)
    shown.NonlinearSubdivisionLevel, shown.Ambient = 2, 0.2
    simple.ColorBy(shown, ("CELLS", "von_mises"))
    frame_view(view, add_legend(view, "von_mises", f"von Mises stress, {unit}", top), toward_camera)
    return view


def frame_view(view: Any, legend: Any, toward_camera: tuple[float, float, float]) -> None:
    legend.WindowLocation, legend.ScalarBarLength = "Upper Center", 0.6
    simple.Render(view)
    view.CameraPosition, view.CameraFocalPoint = list(toward_camera), [0, 0, 0]
    view.ResetCamera(True)
    view.CameraViewAngle *= 1.15


def still_collider(scene: str) -> Any:
    """Results hold only the colliders that move."""
    if scene == "dam":
        return simple.Cylinder(Center=[0.38, 0.1, 0.08], Height=0.2, Radius=0.025, Resolution=32)
    if scene == "snowball":
        return simple.Cylinder(Center=[0, 0.19, 0.012], Height=0.2, Radius=0.02, Resolution=32)
    if scene == "gripper":
        return simple.Box(Center=[0, -0.001, 0], XLength=0.1, YLength=0.002, ZLength=0.06)
    if scene == "pile":
        return simple.Cylinder(Center=[0, 0.07, 0], Height=0.14, Radius=0.08, Resolution=64, Capping=0)
    if scene == "seal":
        return simple.Box(Center=[0, 1.5, 0.4], XLength=4.6, YLength=3, ZLength=1)
    if scene == "hourglass":
        glass = simple.Transform(
            Input=simple.OpenDataFile(str(Path(__file__).parents[1] / "scenes/meshes/hourglass.obj"))
        )
        glass.Transform.Scale = [0.001] * 3
        return glass
    return None


def show_ghost(source: Any, view: Any) -> None:
    ghost = simple.Show(source, view)
    simple.ColorBy(ghost, ("POINTS", ""))
    ghost.DiffuseColor, ghost.Opacity = [0.5, 0.5, 0.5], 0.25


def draw_contact(scene: str, folder: Path) -> Any:
    frame, top, unit, cell, toward_camera = CONTACTS[scene]
    view = white_view(560, 440)
    for file in sorted(folder.glob(f"frames/*.{frame:04}.vtu")):
        block = simple.OpenDataFile(str(file))
        if block.CellData["von_mises"]:
            shown = simple.Show(block, view)
            shown.Representation, shown.Ambient, shown.EdgeColor = "Surface With Edges", 0.2, [0.3, 0.3, 0.4]
            simple.ColorBy(shown, ("CELLS", "von_mises"))
        elif block.PointData["id"]:
            shown = simple.Show(block, view)
            shown.Representation, shown.GaussianRadius = "Point Gaussian", 0.45 * cell
            simple.ColorBy(shown, ("POINTS", "displacement", "Magnitude"))
            moved = simple.GetColorTransferFunction("displacement")  # Sand is darker where it has been moved.
            moved.ColorSpace, moved.RGBPoints = "RGB", [0, 1, 0.92, 0.7, cell, 0.6, 0.3, 0.1]
        else:
            show_ghost(block, view)
    if collider := still_collider(scene):
        show_ghost(collider, view)
    frame_view(view, add_legend(view, "von_mises", f"von Mises stress, {unit}", top), toward_camera)
    return view


def draw_force_curve(folder: Path, picture: Path) -> None:
    """The seal's lid goes down a millimetre in a unit of time."""
    with open(folder / "history.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    figure, axes = pyplot.subplots(figsize=(5.6, 4.4), layout="constrained")
    axes.plot([float(row["time"]) for row in rows], [-float(row["lid.force.y"]) for row in rows], marker=".")
    axes.set(xlabel="travel of the lid, mm", ylabel="force on a millimetre of the cord, N", xlim=0, ylim=0)
    axes.grid(color="0.9")
    figure.savefig(picture, dpi=100)


def draw_flow(scene: str, folder: Path) -> Any:
    frame, array, top, cell, toward_camera = FLOWS[scene]
    view = white_view(560, 440)
    body, *movers = (simple.OpenDataFile(str(file)) for file in sorted(folder.glob(f"frames/*.{frame:04}.vtu")))
    shown = simple.Show(body, view)
    shown.Representation, shown.GaussianRadius = "Point Gaussian", 0.36 * cell
    simple.ColorBy(shown, ("POINTS", array))
    for collider in filter(None, [*movers, still_collider(scene)]):
        show_ghost(collider, view)
    title = "speed, m/s" if array == "velocity" else "plastic strain"
    frame_view(view, add_legend(view, array, title, top), toward_camera)
    return view


def main() -> None:
    """Written for ParaView 5.11."""
    results, pictures = Path(sys.argv[1]), Path(sys.argv[2])
    for name in ("drop", *SOLIDS, *FLOWS, *CONTACTS):
        if not (results / name).exists():
            continue
        if name in FLOWS:
            view = draw_flow(name, results / name)
        elif name in CONTACTS:
            view = draw_contact(name, results / name)
        else:
            series = simple.PVDReader(FileName=str(results / name / "scene.pvd"))
            view = draw_solid(series, *SOLIDS[name]) if name in SOLIDS else draw_drop(series)
        simple.SaveScreenshot(str(pictures / f"{name}.png"), view)
    if (results / "seal").exists():
        draw_force_curve(results / "seal", pictures / "seal_force.png")


if __name__ == "__main__":
    main()
