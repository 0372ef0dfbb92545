# Needs an installed irmod, the irmod command, glslc and Vulkan. Run `compute shaders.irb` afterwards.
cmake_minimum_required(VERSION 3.21)
project(compute LANGUAGES C)

find_package(irmod 0.1 REQUIRED)
find_package(Vulkan REQUIRED)
find_program(GLSLC glslc REQUIRED)
find_program(IRMOD_COMMAND irmod REQUIRED)

add_executable(compute compute.c)
target_link_libraries(compute PRIVATE irmod::irmod Vulkan::Vulkan)

add_custom_command(OUTPUT shaders.irb
    COMMAND "${CMAKE_COMMAND}" -E make_directory shaders
    COMMAND "${GLSLC}" "${PROJECT_SOURCE_DIR}/square.comp" -o shaders/square.comp.spv
    COMMAND "${IRMOD_COMMAND}" pack shaders -o shaders.irb
    DEPENDS square.comp
    VERBATIM)
add_custom_target(bundle ALL DEPENDS shaders.irb)
