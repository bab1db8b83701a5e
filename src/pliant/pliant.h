// All of pliant's public API, but for the foundations in exec/, field/ and sampling/. Names in pl::detail are not part
// of it.
#pragma once

#include "pliant/device.h"
#include "pliant/error.h"
#include "pliant/files.h"
#include "pliant/render.h"
#include "pliant/robot.h"
#include "pliant/run.h"
#include "pliant/run_study.h"
#include "pliant/scene.h"
#include "pliant/simulation.h"
#include "pliant/version.h"
