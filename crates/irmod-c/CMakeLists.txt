# Builds irmod with Cargo, as the target irmod::irmod. docs/c.md is the manual.
cmake_minimum_required(VERSION 3.21)

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../../Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(irmod VERSION ${version} LANGUAGES C)

option(IRMOD_READER_ONLY "Build only the bundle reader" OFF)
option(IRMOD_SHARED "Build the shared library, and not the static one" ${BUILD_SHARED_LIBS})
set(IRMOD_DIALECTS "" CACHE STRING "Any of slang, spirv and dxil, to add to the bundle reader")
set(IRMOD_CARGO_PROFILE release CACHE STRING "Cargo's profile, whatever the build type: release or dev")
set(IRMOD_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
set(IRMOD_RUST_TARGET "" CACHE STRING "Rust's name for the target, if that is not its default")

find_program(IRMOD_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin")
if(NOT IRMOD_CARGO)
    message(FATAL_ERROR "irmod is built with Rust, and cargo was not found. Install Rust, or set IRMOD_CARGO.")
endif()
if(CMAKE_CROSSCOMPILING AND NOT IRMOD_RUST_TARGET)
    message(FATAL_ERROR "To cross-compile irmod, set IRMOD_RUST_TARGET, such as to x86_64-pc-windows-gnu.")
endif()

include(cmake/platform.cmake)
include(cmake/cargo.cmake)

add_library(irmod::irmod ${library_type} IMPORTED GLOBAL)
add_dependencies(irmod::irmod irmod-cargo)
set_target_properties(irmod::irmod PROPERTIES
    IMPORTED_LOCATION "${PROJECT_BINARY_DIR}/${library}"
    INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include"
    INTERFACE_LINK_LIBRARIES "${system_libraries}")
if(import_library)
    set_target_properties(irmod::irmod PROPERTIES IMPORTED_IMPLIB "${PROJECT_BINARY_DIR}/${import_library}")
endif()

# A project that fetches irmod does not want it in its own installation.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    include(cmake/install.cmake)
endif()
