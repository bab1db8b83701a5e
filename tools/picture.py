"""Draws the README's picture with ParaView: pvpython tools/picture.py results/drop/scene.pvd docs/drop.png"""

import sys

from paraview import simple

FRAMES, SPACING, PARTICLE_RADIUS, TOP_STRESS = (0, 14, 17, 24), 0.31, 0.0023, 6e4


def main() -> None:
    view = simple.CreateView("RenderView")
    view.ViewSize, view.OrientationAxesVisibility = [1400, 520], 0
    view.UseColorPaletteForBackground, view.Background = 0, [1, 1, 1]
    series = simple.PVDReader(FileName=sys.argv[1])
    for place, frame in enumerate(FRAMES):
        still = simple.ForceTime(Input=series, ForcedTime=series.TimestepValues[frame], IgnorePipelineTime=1)
        shown = simple.Show(still, view)
        shown.Representation, shown.GaussianRadius = "Point Gaussian", PARTICLE_RADIUS
        shown.Position = [SPACING * place, 0, 0]
        simple.ColorBy(shown, ("POINTS", "von_mises"))
    colours = simple.GetColorTransferFunction("von_mises")
    colours.ApplyPreset("Cool to Warm", True)
    colours.RescaleTransferFunction(0, TOP_STRESS)
    legend = simple.GetScalarBar(colours, view)
    legend.Title, legend.ComponentTitle, legend.Orientation = "von Mises stress, Pa", "", "Horizontal"
    legend.WindowLocation, legend.TitleColor, legend.LabelColor = "Upper Right Corner", [0, 0, 0], [0, 0, 0]
    legend.RangeLabelFormat = legend.LabelFormat = "%.0f"
    legend.Visibility = 1

    middle = SPACING * (len(FRAMES) - 1) / 2
    floor = simple.Show(simple.Box(XLength=6 * SPACING, YLength=0.01, ZLength=0.4, Center=[middle, -0.005, 0]), view)
    floor.AmbientColor, floor.Ambient, floor.Diffuse = [0.86, 0.87, 0.9], 1, 0
    simple.Render(view)
    view.CameraPosition, view.CameraFocalPoint, view.CameraViewAngle = [middle, 0.75, 2.4], [middle, 0.15, 0], 11
    simple.SaveScreenshot(sys.argv[2], view)


if __name__ == "__main__":
    main()
