# The libFuzzer program, which scripts/fuzz builds with clang, and the replay of what it found.
option(PERFDECK_FUZZ "Build the fuzzer; needs clang" OFF)

if(PERFDECK_TESTS)
  target_sources(unit-tests PRIVATE tests/fuzz/harness.c tests/fuzz/replay.c)
  set_source_files_properties(tests/fuzz/replay.c PROPERTIES
    COMPILE_DEFINITIONS FUZZ_CASES="${PROJECT_SOURCE_DIR}/tests/fuzz/cases")
endif()

if(PERFDECK_FUZZ)
  target_compile_options(parts PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzz tests/fuzz/driver.c tests/fuzz/harness.c)
  target_link_libraries(fuzz PRIVATE parts)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
