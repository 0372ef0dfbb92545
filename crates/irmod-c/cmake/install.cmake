# Installs the library and its headers, with the files for find_package and pkg-config. Those name no
# prefix, so the installation can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(import_library)
    set(library_folder "${CMAKE_INSTALL_BINDIR}")
    install(FILES "${PROJECT_BINARY_DIR}/${import_library}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
else()
    set(library_folder "${CMAKE_INSTALL_LIBDIR}")
endif()
install(FILES "${PROJECT_BINARY_DIR}/${library}" DESTINATION "${library_folder}")
install(FILES include/irmod.h include/irmod.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/irmod")
configure_package_config_file(cmake/irmod-config.cmake.in package/irmod-config.cmake
    INSTALL_DESTINATION "${package_folder}"
    PATH_VARS library_folder CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/irmod-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_folder}")

file(RELATIVE_PATH headers_from_library "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM system_libraries PREPEND " -l" OUTPUT_VARIABLE system_flags)
list(JOIN system_flags "" system_flags)
configure_file(cmake/irmod.pc.in irmod.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/irmod.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
