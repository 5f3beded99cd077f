# Defines job_dispatcher::job_dispatcher (shared) and job_dispatcher::job_dispatcher_static.

if(TARGET job_dispatcher::job_dispatcher)
  return()
endif()

# The real path, since /lib may be a link to /usr/lib.
get_filename_component(_jd_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_jd_prefix "${_jd_prefix}/../../.." ABSOLUTE)

add_library(job_dispatcher::job_dispatcher SHARED IMPORTED)
set_target_properties(job_dispatcher::job_dispatcher PROPERTIES
  IMPORTED_LOCATION "${_jd_prefix}/lib/libjob_dispatcher.so.@VERSION@"
  IMPORTED_SONAME "libjob_dispatcher.so.@ABI@")

string(REPLACE " " ";" _jd_system_libs "@SYSTEM_LIBS@")
add_library(job_dispatcher::job_dispatcher_static STATIC IMPORTED)
set_target_properties(job_dispatcher::job_dispatcher_static PROPERTIES
  IMPORTED_LOCATION "${_jd_prefix}/lib/libjob_dispatcher.a"
  INTERFACE_LINK_LIBRARIES "${_jd_system_libs}")

set_target_properties(job_dispatcher::job_dispatcher job_dispatcher::job_dispatcher_static PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${_jd_prefix}/include")

unset(_jd_prefix)
unset(_jd_system_libs)
