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
  pliant init part.stl                         write a first scene for a mesh of your own
  pliant render results/drop --animate         draw the results, with no display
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
    command->add_option("--backend", options.backend, "auto takes a GPU for a large scene")
        ->transform(CLI::IsMember({"auto", "cpu", "cuda"}, CLI::ignore_case))
        ->capture_default_str();
    command->add_option("--threads", options.threads, "CPU threads; one for each core by default")
        ->check(CLI::Range(1, pl::Device::max_threads));
    command->add_option("--set", options.overrides, "Changes a value of the scene; may be repeated")
        ->type_name("PATH=JSON")
        ->allow_extra_args(false);
    command->add_flag("--overwrite", options.overwrite,
                      "Deletes pliant's earlier results in the folder, which otherwise go to its previous/");
    return command;
}

/// Each command does its work when it has been parsed, and leaves its exit status here.
struct Commands {
    int status = cli::done;
    cli::SceneOptions options;
    std::filesystem::path file, out;
    std::string method;
    bool as_json = false;
    pl::RenderDef picture;

    void add_simulating(CLI::App& app) {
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
        CLI::App* study =
            add_scene_command(app, "study", "Runs a scene for many samples of its uncertain inputs", options);
        study->get_option("--out")->description("The folder for results; results/NAME-study by default, for NAME.json");
        study->get_option("--backend")->description("auto uses the CPU");
        study->add_flag("--resume", options.resume, "Keeps the runs that the folder has finished");
        study->add_flag("--check", options.only_check, "Finds mistakes in the study, and runs nothing");
        run->callback([this] { status = cli::run(options); });
        check->callback([this] { status = cli::check(options); });
        study->callback([this] { status = cli::study(options); });
    }

    void add_meshes(CLI::App& app) {
        CLI::App* init =
            app.add_subcommand("init", "Writes a first scene for a mesh, with sizes that suit it")
                ->footer("Examples:\n  pliant init part.stl\n  pliant init part.stl --method fem --out sag.json");
        CLI::App* info = app.add_subcommand("info", "Describes a mesh file: its size, sets and quality")
                             ->footer("Examples:\n  pliant info part.msh\n  pliant info part.stl --json");
        for (CLI::App* command : {init, info}) {
            command
                ->add_option(
                    "mesh", file,
                    "A surface (.obj, .stl, .ply, .dae) or tetrahedra (.msh, .inp, .vtk, .vtu, .mesh, .node, .ele)")
                ->required()
                ->type_name("FILE");
        }
        init->add_option("--out", out, "The scene; NAME.json by default, for NAME.stl")->type_name("FILE");
        init->add_option("--method", method, "By default mpm for a surface, and fem for tetrahedra")
            ->transform(CLI::IsMember({"mpm", "fem"}, CLI::ignore_case));
        info->add_flag("--json", as_json, "Prints JSON");
        init->callback([this] { status = cli::init(file, out, method); });
        info->callback([this] { status = cli::info(file, as_json); });
    }

    void add_render(CLI::App& app) {
        CLI::App* render = app.add_subcommand("render", "Draws results as a PNG or an animated PNG, with no display")
                               ->footer("Examples:\n  pliant render results/drop --animate\n"
                                        "  pliant render results/dam --frame 17 --color velocity --from 0 1 1");
        const auto add_direction = [&](const char* name, pl::Vec3& direction, const char* description) {
            render
                ->add_option_function<std::array<double, 3>>(
                    name, [&](const auto& v) { direction = {v[0], v[1], v[2]}; }, description)
                ->type_name("X Y Z");
        };
        render->add_option("results", file, "The folder of a run")->required()->type_name("DIR");
        render->add_option("--out", out, "picture.png in that folder by default")->type_name("FILE");
        render->add_option("--frame", picture.frame, "From 0; the last by default");
        render->add_flag("--animate", picture.animate, "Draws every frame up to that one");
        render->add_option("--color", picture.color, "An array of the frames; von_mises by default");
        render->add_option("--top", picture.top, "The top of the scale of colours");
        add_direction("--from", picture.from, "The direction to the camera");
        add_direction("--up", picture.up, "0 1 0 by default");
        render->add_option("--width", picture.width, "In pixels")->capture_default_str();
        render->add_option("--height", picture.height, "In pixels")->capture_default_str();
        render->callback([this] {
            const std::filesystem::path folder = file.filename() == "scene.pvd" ? file.parent_path() : file;
            out = out.empty() ? folder / "picture.png" : out;
            pl::render(folder, out, picture);
            fmt::print("Wrote {}\n", out.string());
        });
    }
};

int dispatch(int argc, char** argv) {
    CLI::App app("pliant simulates things that deform.", "pliant");
    app.footer(examples);
    app.set_version_flag("--version", fmt::format("pliant {}", pl::version()));
    app.require_subcommand(0, 1);

    Commands commands;
    commands.add_simulating(app);
    commands.add_meshes(app);
    commands.add_render(app);
    app.add_subcommand("schema", "Prints the JSON Schema of scenes, for an editor")->footer("")->callback([] {
        fmt::print("{}", pl::scene_schema());
    });
    app.add_subcommand("devices", "Lists the processors and GPUs that pliant can use")
        ->footer("")
        ->callback(cli::devices);

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() != 0 && app.get_subcommands().empty()) {
            fmt::print(stderr, "pliant: start with a command, as in pliant run scene.json; pliant --help lists them\n");
        }
        return app.exit(error) == 0 ? cli::done : cli::bad_input;
    }
    if (app.get_subcommands().empty()) {
        fmt::print(stderr, "{}", app.help());
        return cli::bad_input;
    }
    return commands.status;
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
