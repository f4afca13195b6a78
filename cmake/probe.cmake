# Adds the text of src/doctor/probe.py to the library, as the C string `doctor_probe`.

set(probe ${PROJECT_SOURCE_DIR}/src/doctor/probe.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${probe})
file(READ ${probe} probe_bytes HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," probe_bytes "${probe_bytes}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/doctor_probe.c
     CONTENT "const char doctor_probe[] = {${probe_bytes} 0};\n")
target_sources(core PRIVATE ${PROJECT_BINARY_DIR}/doctor_probe.c)
