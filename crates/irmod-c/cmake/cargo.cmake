# Adds the target irmod-cargo, which leaves the library in this project's build folder.

set(arguments build --locked --package irmod-c --profile ${IRMOD_CARGO_PROFILE})
list(APPEND arguments --target-dir "${IRMOD_CARGO_TARGET_DIR}")
if(IRMOD_READER_ONLY)
    list(APPEND arguments --no-default-features)
endif()
foreach(dialect IN LISTS IRMOD_DIALECTS)
    list(APPEND arguments --features ${dialect})
endforeach()

set(output_folder "${IRMOD_CARGO_TARGET_DIR}")
if(IRMOD_RUST_TARGET)
    list(APPEND arguments --target ${IRMOD_RUST_TARGET})
    string(APPEND output_folder "/${IRMOD_RUST_TARGET}")
endif()
if(IRMOD_CARGO_PROFILE STREQUAL dev)
    string(APPEND output_folder /debug)
else()
    string(APPEND output_folder "/${IRMOD_CARGO_PROFILE}")
endif()

set(files ${library} ${import_library})
list(TRANSFORM files PREPEND "${output_folder}/" OUTPUT_VARIABLE built_files)
list(TRANSFORM files PREPEND "${PROJECT_BINARY_DIR}/" OUTPUT_VARIABLE copied_files)

# This runs at every build, since only Cargo knows what is out of date. The copy keeps a build with
# other options, in the same folder of Cargo's, from replacing the library.
add_custom_target(irmod-cargo ALL
    COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS "${IRMOD_CARGO}" ${arguments}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${built_files} "${PROJECT_BINARY_DIR}"
    BYPRODUCTS ${copied_files}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
