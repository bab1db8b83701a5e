#!/usr/bin/env python3
"""Prints the gallery's mesh, a trefoil knot, as OBJ: tools/make_knot.py > scenes/meshes/knot.obj"""

import numpy as np

ALONG, AROUND, THICKNESS = 96, 12, 0.46


def main() -> None:
    t = np.linspace(0, 2 * np.pi, ALONG, endpoint=False)
    path = np.stack([np.sin(t) + 2 * np.sin(2 * t), -1.1 * np.sin(3 * t), np.cos(t) - 2 * np.cos(2 * t)], axis=1)
    ahead = np.roll(path, -1, axis=0) - np.roll(path, 1, axis=0)
    side = np.cross(ahead, [0, 1, 0])
    up = np.cross(ahead, side)
    side, up = (v / np.linalg.norm(v, axis=1, keepdims=True) for v in (side, up))
    print("# A trefoil knot, from tools/make_knot.py")
    for i in range(ALONG):
        for angle in np.linspace(0, 2 * np.pi, AROUND, endpoint=False):
            x, y, z = path[i] + THICKNESS * (np.cos(angle) * side[i] + np.sin(angle) * up[i])
            print(f"v {x:.3f} {y:.3f} {z:.3f}")
    for i in range(ALONG):
        for j in range(AROUND):
            corners = ((i, j), (i, j + 1), (i + 1, j + 1), (i + 1, j))
            print("f", *(a % ALONG * AROUND + b % AROUND + 1 for a, b in corners))


if __name__ == "__main__":
    main()
