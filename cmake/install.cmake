# cmake --install gives the program, the gallery and find_package(pliant). cpack makes a .deb of the same.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pliant)
add_dependencies(pliant_program pliant_shared) # So that whatever builds the program can be installed.
install(TARGETS pliant_program)
install(TARGETS pliant_shared pliant_user_kernels EXPORT pliant INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT pliant NAMESPACE pliant:: FILE pliantConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(pliantConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/pliantConfigVersion.cmake DESTINATION ${package_folder})
install(DIRECTORY src/pliant TYPE INCLUDE)
install(DIRECTORY scenes examples DESTINATION ${CMAKE_INSTALL_DATADIR}/pliant)
install(FILES LICENSE TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The pliant authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A simulator of things that deform")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
if(PLIANT_NATIVE) # cpack runs this file first.
    set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/refuse_package.cmake)
    file(WRITE ${CPACK_PROJECT_CONFIG_FILE} [[message(FATAL_ERROR "This build is for this machine alone, and may not run on others. To make a package, run: tools/build package -DPLIANT_NATIVE=OFF")]])
endif()
include(CPack)
