# Writes PAGE's block of C of that NUMBER, from 1, to EXAMPLE.c, and the next block of text to EXAMPLE.txt.
# LANGUAGE and EXTENSION choose another language.
cmake_minimum_required(VERSION 3.25)

if(NOT LANGUAGE)
  set(LANGUAGE c)
  set(EXTENSION c)
endif()

# Leaves in `rest` what follows the block.
function(take_block language file)
  set(fence "\n```${language}\n")
  string(FIND "${rest}" "${fence}" begin)
  if(begin EQUAL -1)
    # This fails the test, where an error here would stop the whole build.
    file(WRITE ${file} "int main(void) { return 1; } /* The page lacks its ${language} block. */\n")
    return()
  endif()
  string(LENGTH "${fence}" fence_length)
  math(EXPR begin "${begin} + ${fence_length}")
  string(SUBSTRING "${rest}" ${begin} -1 rest)
  string(FIND "${rest}" "\n```" end)
  string(SUBSTRING "${rest}" 0 ${end} block)
  file(WRITE ${file} "${block}\n")
  set(rest "${rest}" PARENT_SCOPE)
endfunction()

file(READ ${PAGE} rest)
foreach(number RANGE 1 ${NUMBER})
  take_block(${LANGUAGE} ${EXAMPLE}.${EXTENSION})
endforeach()
take_block(text ${EXAMPLE}.txt)
