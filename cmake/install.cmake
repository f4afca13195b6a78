# The program, the library, the header, and a package for find_package(shardvet).

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/shardvet)

target_include_directories(library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# Every release keeps the interface of those before it.
write_basic_package_version_file(shardvet-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS shardvet)
install(TARGETS library EXPORT package)
install(FILES include/shardvet.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(FILES ${PROJECT_BINARY_DIR}/shardvet.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/shardvet.bash RENAME shardvet
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(EXPORT package NAMESPACE shardvet:: FILE shardvet-config.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/shardvet-config-version.cmake DESTINATION ${package_folder})
