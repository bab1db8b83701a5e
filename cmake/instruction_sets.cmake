# PLIANT_INSTRUCTION_SETS: those that the hot CPU loops are compiled for, widest first, and the flags of each.
set(pliant_scalar_flags -DPLIANT_ISA_SCALAR)
set(pliant_sse2_flags "")
set(pliant_avx2_flags -mavx2 -mfma)
set(pliant_avx512_flags -mavx512f -mavx512dq -mavx512cd -mavx512bw -mavx512vl -mfma
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized$<SEMICOLON>-Wno-uninitialized>) # GCC 12 warns of its own intrinsics.

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(PLIANT_INSTRUCTION_SETS scalar)
elseif(NOT PLIANT_NATIVE)
    set(PLIANT_INSTRUCTION_SETS avx512 avx2 sse2 scalar)
else()
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -march=native -dM -E -x c++ /dev/null OUTPUT_VARIABLE macros)
    if(macros MATCHES "__AVX512VL__") # Every processor with it has the other four.
        set(PLIANT_INSTRUCTION_SETS avx512)
    elseif(macros MATCHES "__AVX2__" AND macros MATCHES "__FMA__")
        set(PLIANT_INSTRUCTION_SETS avx2)
    else()
        set(PLIANT_INSTRUCTION_SETS sse2)
    endif()
endif()

list(TRANSFORM PLIANT_INSTRUCTION_SETS REPLACE ".+" "X(\\0, __VA_ARGS__)" OUTPUT_VARIABLE calls)
list(JOIN calls " " calls)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/built_instruction_sets.h
    CONTENT "#pragma once\n#define PL_FOR_EACH_INSTRUCTION_SET(X, ...) @calls@\n" @ONLY)
target_include_directories(pliant_flags INTERFACE ${PROJECT_BINARY_DIR}/generated)
