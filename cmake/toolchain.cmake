# Finds nvcc, and sets the flags that all of pliant's own code is compiled with.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(PLIANT_NATIVE) # The compute capabilities of this machine's GPUs: 8.9 is architecture 89.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE gpus ERROR_QUIET)
    string(REGEX MATCHALL "(7\\.5|[89]\\.[0-9]|1[0-9]\\.[0-9])\n" gpus "${gpus}")
    list(TRANSFORM gpus REPLACE "[.\n]" "")
    list(REMOVE_DUPLICATES gpus)
endif()

set(PLIANT_HAS_CUDA OFF)
if(PLIANT_CUDA AND PLIANT_NATIVE AND NOT gpus)
    message(STATUS "pliant: building for the CPU alone; this machine has no GPU of compute capability 7.5 or later")
elseif(PLIANT_CUDA)
    if(NOT CMAKE_CUDA_COMPILER)
        unset(CMAKE_CUDA_COMPILER CACHE) # Look again: it may have been installed since.
    endif()
    find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
    if(CMAKE_CUDA_COMPILER)
        execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
        # 12.0 drops designated initializers, and 12.2 fails on GCC 12's std::variant.
        if(nvcc_banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12.4)
            set(PLIANT_HAS_CUDA ON)
            set(nvcc_version ${CMAKE_MATCH_1})
        endif()
    endif()
    if(NOT PLIANT_HAS_CUDA)
        message(STATUS "pliant: building for the CPU alone; the GPU needs nvcc 12.4 or later")
    endif()
endif()

if(PLIANT_HAS_CUDA)
    # Code for Turing, for Ampere and Ada, and for Hopper. For any later GPU the driver can compile Hopper's PTX.
    set(usual_architectures 75-real 80-real 90)
    if(nvcc_version VERSION_GREATER_EQUAL 12.8) # Blackwell, for data centres and for desktops.
        list(APPEND usual_architectures 100-real 120-real)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES "${usual_architectures}" CACHE STRING "GPU architectures")
    # A parent project's list may have some that pliant does not compile for: with nvcc 12, it is 52 unless it is set.
    list(FILTER CMAKE_CUDA_ARCHITECTURES EXCLUDE REGEX "^([1-6][0-9]|7[0-4]|all)(-|$)")
    if("${CMAKE_CUDA_ARCHITECTURES}" STREQUAL "")
        set(CMAKE_CUDA_ARCHITECTURES ${usual_architectures})
    endif()
    if(PLIANT_NATIVE) # A GPU that is newer than nvcc gets PTX, which its driver compiles.
        execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
        set(CMAKE_CUDA_ARCHITECTURES "")
        foreach(gpu ${gpus})
            if(known MATCHES "sm_${gpu}\n")
                list(APPEND CMAKE_CUDA_ARCHITECTURES ${gpu}-real)
            else()
                list(APPEND CMAKE_CUDA_ARCHITECTURES 90-virtual)
            endif()
        endforeach()
    endif()
    if(DEFINED ENV{PLIANT_CUDA_ARCHITECTURES}) # Not cached, so the next build has them all again.
        set(CMAKE_CUDA_ARCHITECTURES $ENV{PLIANT_CUDA_ARCHITECTURES})
    endif()
    enable_language(CUDA)
    find_package(CUDAToolkit REQUIRED)
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_EXTENSIONS OFF)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake before 3.25.2 does not know it.
endif()

add_library(pliant_flags INTERFACE)
target_compile_options(pliant_flags INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-fno-math-errno>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr;-Xcompiler=-fno-math-errno>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>" # So that sanitizers and profilers name source lines. It costs no speed.
    # nvcc only warns of a host function called on the device, and then emits a kernel that does nothing.
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
if(PLIANT_HAS_CUDA AND nvcc_version VERSION_GREATER_EQUAL 13) # Some drivers for CUDA 12 cannot read this compression.
    target_compile_options(pliant_flags INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--compress-mode=size>")
endif()
# GCC 12 sees overlapping copies in plain string concatenation.
target_compile_options(pliant_flags INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")
if(PLIANT_NATIVE) # GCC then collects its garbage less often, which takes a little more memory and less time.
    target_compile_options(pliant_flags INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>")
endif()
if(PLIANT_WERROR)
    target_compile_options(pliant_flags INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Werror>")
endif()
if(PLIANT_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-D_GLIBCXX_ASSERTIONS>")
    add_link_options(${sanitizers})
endif()
