# The library again, with its .cu files compiled as C++ against the stand-ins in include/.
set_source_files_properties(${PLIANT_KERNEL_SOURCES} ${test_kernels} PROPERTIES LANGUAGE CXX)

add_library(pliant_emulated STATIC runtime.cpp threads.cpp ${PLIANT_KERNEL_SOURCES} ${PLIANT_HOST_OBJECTS})
target_include_directories(pliant_emulated PUBLIC include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(pliant_emulated PUBLIC PLIANT_CUDA=1)
target_compile_options(pliant_emulated PRIVATE -fno-strict-aliasing $<$<CONFIG:Release>:-O2>)
target_link_libraries(pliant_emulated PRIVATE pliant_flags Boost::context ${PLIANT_HOST_LIBRARIES})
pliant_precompile(pliant_emulated)

add_executable(pliant-emulated)
target_link_libraries(pliant-emulated PRIVATE pliant_commands pliant_emulated)

add_executable(pliant-emulated-tests budget_test.cpp emulator_test.cpp ${test_kernels})
target_link_libraries(pliant-emulated-tests PRIVATE pliant_test_cases pliant_test_main pliant_emulated)

foreach(order forward reverse)
    add_test(NAME emulator.${order} COMMAND pliant-emulated-tests "[device]")
    set_tests_properties(emulator.${order} PROPERTIES
        ENVIRONMENT "PLIANT_TEST_BACKEND=cuda;PLIANT_EMULATOR_ORDER=${order}" COST 100)
endforeach()
