add_executable(pliant-bench bench/fields.cpp bench/frame.cpp bench/main.cpp bench/particles.cpp)
target_link_libraries(pliant-bench PRIVATE pliant::pliant pliant_flags CLI11::CLI11 fmt::fmt)
target_compile_options(pliant-bench PRIVATE $<$<CONFIG:Release>:-O1>)
