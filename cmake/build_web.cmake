# Builds the page's assets into OUT. Missing tools are no failure, since the server is of use without
# a page; OUT.built is then not made, so the next build looks for them again.
execute_process(COMMAND sh scripts/setup.sh --list page WORKING_DIRECTORY ${SOURCE}
                OUTPUT_VARIABLE missing OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(missing)
  message(NOTICE "The page was not built, so browsers cannot play. It needs: ${missing}.\n"
                 "Get it with `make run`, or with `sh scripts/setup.sh page` and then `make build`.")
  return()
endif()

set(ENV{TELLUS_WEB_OUT} ${OUT})
execute_process(COMMAND npm run --silent build WORKING_DIRECTORY ${SOURCE}
                COMMAND_ERROR_IS_FATAL ANY)
file(TOUCH ${OUT}.built)
