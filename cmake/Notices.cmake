# Installs a licence text as NAME.txt. Code that is compiled into a binary needs its own beside it.
function(ketla_install_notice name file)
  if(NOT KETLA_INSTALL)
    return()
  elseif(EXISTS ${file})
    file(REAL_PATH ${file} file)
    install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/ketla RENAME ${name}.txt
            COMPONENT runtime)
  else()
    message(WARNING "Ketla: there is no ${file}. Add the text of ${name} to any binaries that you ship.")
  endif()
endfunction()
