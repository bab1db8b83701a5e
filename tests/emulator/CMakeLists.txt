# The library again, with its .cu files compiled as C++ against the stand-ins in include/.
set_source_files_properties(${PLIANT_KERNEL_SOURCES} ${test_kernels} PROPERTIES LANGUAGE CXX)
pliant_batch_loops(${PLIANT_KERNEL_SOURCES})

add_library(pliant_emulator OBJECT initcheck.cpp runtime.cpp threads.cpp)
target_include_directories(pliant_emulator PRIVATE include)
target_link_libraries(pliant_emulator PRIVATE pliant_flags Boost::context)

# nvcc fuses multiplications and additions, so a * b - a * b need not be 0 on a GPU. The kernels must pass with that.
set(kernel_flags -fno-strict-aliasing -ffp-contract=fast $<$<CONFIG:Release>:-O2>)
set(kernel_definitions "")
include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"fma\"); }" PLIANT_PROCESSOR_HAS_FMA)
if(PLIANT_PROCESSOR_HAS_FMA)
    list(APPEND kernel_flags -mfma)
    list(APPEND kernel_definitions PLIANT_EMULATOR_FMA)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT PLIANT_SANITIZE) # See initcheck.cpp.
    list(APPEND kernel_flags -fsanitize=kernel-address --param=asan-instrument-writes=0 -U__SANITIZE_ADDRESS__)
    list(APPEND kernel_definitions PLIANT_EMULATOR_INITCHECK)
endif()

add_library(pliant_emulated STATIC $<TARGET_OBJECTS:pliant_emulator> ${PLIANT_KERNEL_SOURCES} ${PLIANT_HOST_OBJECTS})
target_include_directories(pliant_emulated PUBLIC include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(pliant_emulated PUBLIC PLIANT_CUDA=1)
target_compile_options(pliant_emulated PRIVATE ${kernel_flags} -g1)
target_link_libraries(pliant_emulated PRIVATE pliant_flags Boost::context ${CMAKE_DL_LIBS} ${PLIANT_HOST_LIBRARIES})
pliant_precompile(pliant_emulated)

add_executable(pliant-emulated)
target_link_libraries(pliant-emulated PRIVATE pliant_commands pliant_emulated)

add_executable(pliant-emulated-tests budget_test.cpp device_choice_test.cpp emulator_test.cpp linear_iteration_test.cpp
    study_test.cpp ${test_kernels})
target_link_libraries(pliant-emulated-tests PRIVATE pliant_test_cases pliant_test_main pliant_emulated)
set_source_files_properties(emulator_test.cpp PROPERTIES
    COMPILE_OPTIONS "${kernel_flags}" COMPILE_DEFINITIONS "${kernel_definitions}")

# The tests of collision detection compile its headers themselves, so they are built again with fused multiply-add.
if(PLIANT_PROCESSOR_HAS_FMA)
    add_executable(pliant-fma-tests ../collision/ccd_test.cpp ../collision/closest_test.cpp)
    target_link_libraries(pliant-fma-tests PRIVATE pliant_test_main)
    set_source_files_properties(../collision/ccd_test.cpp ../collision/closest_test.cpp PROPERTIES
        COMPILE_OPTIONS "-O2;-mfma;-ffp-contract=fast")
    add_test(NAME emulator.fma COMMAND pliant-fma-tests)
endif()

foreach(order forward reverse)
    add_test(NAME emulator.${order} COMMAND pliant-emulated-tests "[device]")
    set_tests_properties(emulator.${order} PROPERTIES
        ENVIRONMENT "PLIANT_TEST_BACKEND=cuda;PLIANT_EMULATOR_ORDER=${order}" COST 100)
endforeach()
add_test(NAME emulator.choice COMMAND pliant-emulated-tests "[choice]")
