# The plug-in for a Chroma that CMake has installed. docs/plugin.md has the commands.
cmake_minimum_required(VERSION 3.17)
project(QuiverChroma C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CHROMA_SOURCE "" CACHE PATH "Chroma's source folder, to build its chroma and hmc with the plug-in")

find_package(Chroma REQUIRED)
find_package(Quiver REQUIRED)

# Not an archive, from which a linker would take nothing, as nothing calls it.
add_library(quiver-chroma OBJECT context.cc field.cc operator.cc probes.cc settings.cc solvers.cc walls.cc)
target_link_libraries(quiver-chroma PUBLIC Chroma::chromalib Quiver::quiver)

if(CHROMA_SOURCE)
  foreach(program chroma hmc)
    add_executable(${program}-quiver ${CHROMA_SOURCE}/mainprogs/main/${program}.cc)
    target_link_libraries(${program}-quiver PRIVATE quiver-chroma)
  endforeach()
endif()
