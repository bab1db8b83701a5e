#include "commands.h"

#include <pliant/pliant.h>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <csignal>

namespace {

constexpr const char* examples = R"(Examples:
  pliant run scenes/drop.json                  simulate, then open results/drop/scene.pvd in ParaView
  pliant run scenes/drop.json --set mpm.cell=0.003 --out results/fine
  pliant run scenes/drop.json --resume         go on from where it was stopped or killed
  pliant study scenes/finger.json              see what uncertain inputs do to the answer
  pliant check scenes/drop.json                find mistakes, and see the size and step count
  pliant info scenes/meshes/knot.obj           see a mesh's size before you scale it
  pliant devices

Exit status: 0 done; 1 the simulation failed; 2 the input is wrong, and nothing was written.)";

constexpr const char* set_examples = R"(A PATH is keys joined by dots; in a list, a name or an index. Examples:
  --set materials.jelly.young=2e4
  --set bodies.knot.velocity.1=-2
  --set 'output.fields=["velocity", "von_mises"]')";

CLI::App* add_scene_command(CLI::App& app, const char* name, const char* description, cli::SceneOptions& options) {
    CLI::App* command = app.add_subcommand(name, description)->footer(set_examples);
    command->add_option("scene", options.scene, "A JSON scene")->required()->type_name("FILE");
    command->add_option("--out", options.out, "The folder for results; results/NAME by default, for NAME.json")
        ->type_name("DIR");
    command->add_option("--backend", options.backend, "auto takes a GPU if there is one")
        ->transform(CLI::IsMember({"auto", "cpu", "cuda"}, CLI::ignore_case))
        ->capture_default_str();
    command->add_option("--threads", options.threads, "CPU threads; one for each core by default")
        ->check(CLI::Range(1, pl::Device::max_threads));
    command->add_option("--set", options.overrides, "Changes a value of the scene; may be repeated")
        ->type_name("PATH=JSON")
        ->allow_extra_args(false);
    return command;
}

int dispatch(int argc, char** argv) {
    CLI::App app("pliant simulates things that deform.", "pliant");
    app.footer(examples);
    app.set_version_flag("--version", fmt::format("pliant {}", pl::version()));
    app.require_subcommand(0, 1);

    cli::SceneOptions options;
    CLI::App* run = add_scene_command(app, "run", "Simulates a scene and writes its results", options);
    CLI::App* check =
        add_scene_command(app, "check", "Checks a scene and reports its size, without simulating", options);
    for (CLI::App* command : {run, check}) {
        command->add_flag("--resume", options.resume, "Goes on from the folder's checkpoint, if it has one");
        command->add_flag("--no-checkpoints", options.no_checkpoints, "Writes none");
        command->add_option("--sample", options.sample, "Takes the inputs of this run of the scene's study")
            ->check(CLI::NonNegativeNumber)
            ->type_name("RUN");
    }
    CLI::App* study = add_scene_command(app, "study", "Runs a scene for many samples of its uncertain inputs", options);
    study->get_option("--out")->description("The folder for results; results/NAME-study by default, for NAME.json");
    study->add_flag("--resume", options.resume, "Keeps the runs that the folder has finished");
    study->add_flag("--check", options.only_check, "Finds mistakes in the study, and runs nothing");
    std::filesystem::path mesh;
    bool as_json = false;
    CLI::App* info = app.add_subcommand("info", "Describes a mesh file: its size, sets and quality")
                         ->footer("Examples:\n  pliant info part.msh\n  pliant info part.stl --json");
    info->add_option("mesh", mesh,
                     "A surface (.obj, .stl, .ply) or tetrahedra (.msh, .inp, .vtk, .vtu, .mesh, .node, .ele)")
        ->required()
        ->type_name("FILE");
    info->add_flag("--json", as_json, "Prints JSON");
    const CLI::App* devices =
        app.add_subcommand("devices", "Lists the processors and GPUs that pliant can use")->footer("");

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() != 0 && app.get_subcommands().empty()) {
            fmt::print(
                stderr,
                "pliant: start with a command: run, check, study, info or devices; as in pliant run scene.json\n");
        }
        return app.exit(error) == 0 ? cli::done : cli::bad_input;
    }
    if (*run) {
        return cli::run(options);
    }
    if (*check) {
        return cli::check(options);
    }
    if (*study) {
        return cli::study(options);
    }
    if (*info) {
        return cli::info(mesh, as_json);
    }
    if (*devices) {
        return cli::devices();
    }
    fmt::print(stderr, "{}", app.help());
    return cli::bad_input;
}

int complain(const char* problem, int status) {
    std::fprintf(stderr, "pliant: %s\n", problem);
    return status;
}

} // namespace

int main(int argc, char** argv) {
    std::signal(SIGXFSZ, SIG_IGN); // A limit on file size then fails the write, which is reported, as a full disk is.
    try {
        return dispatch(argc, argv);
    } catch (const pl::InputError& error) {
        return complain(error.what(), cli::bad_input);
    } catch (const std::bad_alloc&) {
        return complain("memory ran out; use a larger mpm.cell, or a smaller mesh", cli::failed);
    } catch (const std::exception& error) {
        return complain(error.what(), cli::failed);
    }
}
