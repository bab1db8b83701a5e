"""Draws the README's picture with ParaView: pvpython tools/picture.py results/drop/scene.pvd docs/drop.png"""

import sys

from paraview import simple

FRAMES, SPACING, PARTICLE_RADIUS, TOP_STRESS = (0, 13, 16, 22), 0.33, 0.0019, 2.5e4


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
    colours.ApplyPreset("Viridis (matplotlib)", True)
    colours.RescaleTransferFunction(0, TOP_STRESS)
    legend = simple.GetScalarBar(colours, view)
    legend.Title, legend.ComponentTitle, legend.Orientation = "von Mises stress, Pa", "", "Horizontal"
    legend.WindowLocation, legend.TitleColor, legend.LabelColor = "Upper Right Corner", [0, 0, 0], [0, 0, 0]
    legend.RangeLabelFormat = legend.LabelFormat = "%.0f"
    legend.Visibility = 1

    middle = SPACING * (len(FRAMES) - 1) / 2
    floor = simple.Show(simple.Box(XLength=4 * SPACING, YLength=0.01, ZLength=0.4, Center=[middle, -0.005, 0]), view)
    floor.DiffuseColor, floor.Ambient = [0.8, 0.8, 0.8], 0.4
    simple.Render(view)
    view.CameraPosition, view.CameraFocalPoint, view.CameraViewAngle = [middle, 0.75, 2.4], [middle, 0.17, 0], 12
    simple.SaveScreenshot(sys.argv[2], view)


if __name__ == "__main__":
    main()
