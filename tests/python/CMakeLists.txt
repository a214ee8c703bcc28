foreach(backend IN LISTS KETLA_TEST_BACKENDS)
  set(selection "")
  if(backend STREQUAL strict)
    # The stand-in adds nothing to the tests of other packages, which are slow to start.
    set(selection -k "not (neighbours or libraries or tracing or gradients or compilers or ipeps or package or quimb_splits or hosts_own)")
  endif()
  ketla_add_test(python.${backend} LABELS ${backend} python
    COMMAND ${KETLA_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR} ${selection}
    ENVIRONMENT KETLA_BACKEND=${backend} PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  # The longest tests go first, so that no core waits for them at the end.
  set_tests_properties(python.${backend} PROPERTIES COST 60)
endforeach()
