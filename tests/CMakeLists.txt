# Catch2 2 is a header whose main is slow to compile; Catch2 3 is a library.
add_library(pliant_test_main OBJECT support/main.cpp)
target_link_libraries(pliant_test_main PUBLIC Catch2::Catch2 pliant_flags)
target_include_directories(pliant_test_main PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_options(pliant_test_main PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O0>) # Tests take longer to build than to run.

file(GLOB apart CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} emulator/*.cpp fuzz/*.cpp)
pliant_join(test_sources */*.cpp EXCEPT ${apart} support/main.cpp mpm/plain_mpm.cpp sampling/curand_test.cpp)
add_library(pliant_test_cases OBJECT ${test_sources} mpm/plain_mpm.cpp)
target_compile_definitions(pliant_test_cases PRIVATE PLIANT_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(pliant_test_cases PUBLIC pliant_test_main Eigen3::Eigen nlohmann_json::nlohmann_json fmt::fmt ${VTK_LIBRARIES})
target_include_directories(pliant_test_cases SYSTEM PRIVATE ${PLIANT_VALIJSON_FOLDER})
pliant_precompile(pliant_test_cases support/testing.h)
set_source_files_properties(mpm/plain_mpm.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
set(test_kernels ${CMAKE_CURRENT_SOURCE_DIR}/exec/test_kernels.cu)

add_executable(pliant-tests)
pliant_portable_sources(pliant-tests ${test_kernels})
target_link_libraries(pliant-tests PRIVATE pliant_test_cases pliant_test_main pliant::pliant)
add_test(NAME library COMMAND pliant-tests)

# cuRAND's tables come in a library of 133 MB, so the test against them is a program of its own.
if(PLIANT_HAS_CUDA AND TARGET CUDA::curand)
    add_executable(pliant-curand-test sampling/curand_test.cpp)
    target_link_libraries(pliant-curand-test PRIVATE pliant_test_main pliant::pliant CUDA::curand)
    add_test(NAME curand COMMAND pliant-curand-test)
endif()

add_subdirectory(emulator)
add_subdirectory(fuzz)

add_subdirectory(../examples examples EXCLUDE_FROM_ALL) # For clang-tidy. The test below builds and runs them.

function(add_script_test name script)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "PLIANT_BUILD=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endfunction()
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} apps/*_test.py)
list(REMOVE_ITEM scripts apps/installed_test.py)
foreach(script ${scripts})
    string(REGEX REPLACE "apps/(.*)_test.py" "\\1" name ${script})
    add_script_test(${name} ${script})
endforeach()
add_script_test(manual structure/manual_test.py)
add_script_test(layers structure/layers_test.py)
if(PLIANT_HAS_CUDA)
    add_script_test(registers structure/registers_test.py ${CMAKE_CUDA_COMPILER} -ccbin ${CMAKE_CXX_COMPILER}
        -I${PROJECT_BINARY_DIR}/generated)
endif()
if(NOT PLIANT_SANITIZE) # The sanitizers add symbols of their own, and a library that users do not link.
    add_script_test(installed apps/installed_test.py ${CMAKE_COMMAND} ${CMAKE_CXX_COMPILER} $<$<BOOL:${PLIANT_HAS_CUDA}>:${CMAKE_CUDA_COMPILER}>)
    add_script_test(instruction_sets structure/instruction_sets_test.py)
endif()
