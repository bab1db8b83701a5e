pliant_join(sources *.cpp EXCEPT main.cpp)
add_library(pliant_commands OBJECT ${sources} main.cpp)
target_include_directories(pliant_commands PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(pliant_commands PRIVATE pliant_flags CLI11::CLI11 nlohmann_json::nlohmann_json PUBLIC fmt::fmt)
target_compile_options(pliant_commands PRIVATE $<$<CONFIG:Release>:-O1>) # Flags and printing: build time matters more.

add_executable(pliant_program)
set_target_properties(pliant_program PROPERTIES OUTPUT_NAME pliant)
target_link_libraries(pliant_program PRIVATE pliant_commands pliant::pliant)
