# How sources are gathered into targets.

# pliant_portable_sources(TARGET file.cu...) adds kernels that run on either back end, compiled by nvcc if there is one.
function(pliant_portable_sources target)
    target_sources(${target} PRIVATE ${ARGN})
    target_compile_definitions(${target} PRIVATE PLIANT_CUDA=$<BOOL:${PLIANT_HAS_CUDA}>)
    if(NOT PLIANT_HAS_CUDA)
        set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
    endif()
endfunction()

# pliant_batch_loops(SOURCE...) gives each loop a second kernel, with which tasks share a launch: see exec/tasks.h.
function(pliant_batch_loops)
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_DEFINITIONS PLIANT_BATCHED_LOOPS)
endfunction()

# pliant_precompile(TARGET [HEADER]...) parses the common standard headers, and any others, once for all its sources.
function(pliant_precompile target)
    target_precompile_headers(${target} PRIVATE
        <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional> <span> <string>
        <variant> <vector> ${ARGN})
endfunction()

# pliant_join(RESULT PATTERN... [EXCEPT SOURCE...]) gives one source for each folder and language, which includes those
# that match. Most of a small file's time goes on its headers, which are then read once. The private names of a folder
# must differ. CMake's own unity builds leave out CUDA before 3.31.
function(pliant_join result)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" EXCEPT)
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${given_UNPARSED_ARGUMENTS})
    list(REMOVE_ITEM sources ${given_EXCEPT})
    set(joined)
    foreach(source ${sources})
        string(REGEX REPLACE "/[^/]*(\\.[a-z]+)$" "\\1" name ${source})
        if(name STREQUAL source) # It is in this folder itself.
            string(REGEX REPLACE ".*\\." "all." name ${source})
        endif()
        list(APPEND joined ${name})
        string(APPEND text_${name} "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\" // NOLINT\n")
    endforeach()
    list(REMOVE_DUPLICATES joined)
    foreach(name ${joined})
        file(CONFIGURE OUTPUT joined/${name} CONTENT "@text_${name}@" @ONLY)
    endforeach()
    list(TRANSFORM joined PREPEND ${CMAKE_CURRENT_BINARY_DIR}/joined/)
    set(${result} ${joined} PARENT_SCOPE)
endfunction()
