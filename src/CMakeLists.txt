set(lane_sources fem/cpu/kernels.cpp linalg/cpu/kernels.cpp mpm/cpu/kernels.cpp mpm/cpu/contact_kernels.cpp)

# The library is in two parts, so that the tests can link the same host code to emulated kernels.
pliant_join(host_sources */*.cpp */*/*.cpp EXCEPT ${lane_sources} exec/cuda/absent.cpp study/ranks.cpp)
add_library(pliant_host OBJECT ${host_sources} study/ranks.cpp)
pliant_join(portable_sources */*.cu */*/*.cu)
set(cuda_sources ${portable_sources})
list(FILTER cuda_sources INCLUDE REGEX "/cuda\\.cu$")
list(FILTER portable_sources EXCLUDE REGEX "/cuda\\.cu$")

# GCC's search for three or four instructions to merge takes minutes over these wide shuffles, and gains nothing.
# Its scheduling before registers are allocated, which is off by default, interleaves their long chains of sums.
set_source_files_properties(mpm/cpu/kernels.cpp PROPERTIES COMPILE_OPTIONS
    "$<$<CXX_COMPILER_ID:GNU>:--param=max-combine-insns=2;-fschedule-insns;-fsched-pressure>")
if(PLIANT_SANITIZE) # xsimd's exponentials cast every lane to an integer, even the NaN of a trial that is then rejected.
    set_source_files_properties(fem/cpu/kernels.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=float-cast-overflow)
endif()

set(libraries fmt::fmt TBB::tbb Threads::Threads ZLIB::ZLIB ${VTK_LIBRARIES})
if(PLIANT_MPI AND MPI_C_FOUND)
    list(APPEND libraries ${MPI_C_LIBRARIES})
    list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
    set_source_files_properties(study/ranks.cpp PROPERTIES
        COMPILE_DEFINITIONS PLIANT_MPI=1 COMPILE_OPTIONS "${mpi_includes}" SKIP_PRECOMPILE_HEADERS ON)
endif()
target_include_directories(pliant_host PRIVATE .)
target_include_directories(pliant_host SYSTEM PRIVATE ${PLIANT_STB_FOLDER})
target_compile_definitions(pliant_host PRIVATE PLIANT_VERSION="${PROJECT_VERSION}")
target_link_libraries(pliant_host PRIVATE pliant_flags Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json ${libraries})
target_compile_options(pliant_host PRIVATE $<$<CONFIG:Release>:-O2>) # No hot loop is here, and -O3 is slow to build.
list(FILTER host_sources INCLUDE REGEX "/(json|html|run|scene|study)\\.cpp$") # These only read, check and report.
set_source_files_properties(${host_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
pliant_precompile(pliant_host <fmt/core.h>)
set(host_objects $<TARGET_OBJECTS:pliant_host>)

# The hot CPU loops are compiled once for each instruction set, and chosen when the program runs.
foreach(name ${PLIANT_INSTRUCTION_SETS})
    add_library(pliant_${name} OBJECT ${lane_sources})
    target_include_directories(pliant_${name} PRIVATE .)
    target_link_libraries(pliant_${name} PRIVATE pliant_flags xsimd)
    # Renaming xsimd's namespace keeps its templates apart too, should any not be inlined.
    target_compile_definitions(pliant_${name} PRIVATE PLIANT_ISA=${name} xsimd=xsimd_${name})
    # They read the same floats one, four and many at a time, and need full inlining in every build type.
    target_compile_options(pliant_${name} PRIVATE -O3 -fno-strict-aliasing -ffp-contract=fast ${pliant_${name}_flags})
    if(PLIANT_SANITIZE) # Checking each inlined temporary would keep it in memory, and cost a factor of 300.
        target_compile_options(pliant_${name} PRIVATE
            -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
    endif()
    list(APPEND host_objects $<TARGET_OBJECTS:pliant_${name}>)
endforeach()

add_library(pliant STATIC ${host_objects})
add_library(pliant::pliant ALIAS pliant)
target_include_directories(pliant PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_features(pliant PUBLIC cxx_std_20)
target_link_libraries(pliant PRIVATE pliant_flags ${libraries})
pliant_portable_sources(pliant ${portable_sources})
pliant_batch_loops(${portable_sources} ${cuda_sources})
if(PLIANT_HAS_CUDA)
    target_sources(pliant PRIVATE ${cuda_sources})
    target_link_libraries(pliant PRIVATE CUDA::cudart_static)
else()
    target_sources(pliant PRIVATE exec/cuda/absent.cpp)
endif()

# What a user's own loops need: see pliant/exec/for_each.cuh.
add_library(pliant_user_kernels INTERFACE)
target_compile_options(pliant_user_kernels INTERFACE # CMake before 3.25.2 does not ask nvcc for C++20.
    "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda;--expt-relaxed-constexpr>")
if(NOT PLIANT_HAS_CUDA)
    target_compile_definitions(pliant_user_kernels INTERFACE PLIANT_CUDA=0)
endif()
target_link_libraries(pliant PUBLIC pliant_user_kernels)

# What is installed is a shared library, so that its users need neither nvcc nor the headers of its dependencies.
if(PROJECT_IS_TOP_LEVEL)
    add_library(pliant_shared SHARED ${host_objects} $<TARGET_OBJECTS:pliant>)
    set_target_properties(pliant_shared PROPERTIES OUTPUT_NAME pliant EXPORT_NAME pliant LINKER_LANGUAGE CXX
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    target_compile_features(pliant_shared PUBLIC cxx_std_20)
    # It calls its own copies of templates. A program's copies would launch through the program's CUDA runtime.
    target_link_options(pliant_shared PRIVATE LINKER:-Bsymbolic-functions)
    target_link_libraries(pliant_shared INTERFACE pliant_user_kernels)
    target_link_libraries(pliant_shared PRIVATE "$<BUILD_INTERFACE:${libraries}>"
        $<BUILD_INTERFACE:$<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>>)
endif()

set(PLIANT_KERNEL_SOURCES ${portable_sources} ${cuda_sources} PARENT_SCOPE)
set(PLIANT_HOST_OBJECTS ${host_objects} PARENT_SCOPE)
set(PLIANT_HOST_LIBRARIES ${libraries} PARENT_SCOPE)
