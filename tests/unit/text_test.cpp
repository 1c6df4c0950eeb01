#include "base/text.hpp"

#include <gtest/gtest.h>

#include "tables/units.hpp"

namespace tcmpi {
namespace {

TEST(Text, KeepsUtf8AndEscapesTheRest) {
  EXPECT_EQ(valid_utf8("\u00e9\U0001f600\n"), "\u00e9\U0001f600\n");
  EXPECT_EQ(valid_utf8("\xff \xc0\x80 \xed\xa0\x80 \xe2\x82"),
            R"(\xff \xc0\x80 \xed\xa0\x80 \xe2\x82)");
  EXPECT_EQ(printable("\x1b[2J\n\xc2\x9b"), R"(\x1b[2J\x0a\xc2\x9b)");
}

TEST(Text, QuotesForTheShell) {
  EXPECT_EQ(shell_word("runs/a-1.x"), "runs/a-1.x");
  EXPECT_EQ(shell_word("it's $(x)"), R"('it'\''s $(x)')");
  EXPECT_EQ(shell_word(""), "''");
}

TEST(NumberLists, GoBothWays) {
  EXPECT_EQ(format_number_list({0, 1, 2, 5, 7, 8}), "0-2,5,7-8");
  EXPECT_EQ(parse_number_list("7-8,0-2,1", 100), (std::vector{0, 1, 2, 7, 8}));
  for (const char* bad : {"", "1,", "-1", "3-1", "a", "1-2-3", "101", "1 2"}) {
    EXPECT_FALSE(parse_number_list(bad, 100)) << bad;
  }
}

TEST(Units, KeepThreeFigures) {
  EXPECT_EQ(tables::format_time(999), "999 ns");
  EXPECT_EQ(tables::format_time(999'700), "1.00 ms");
  EXPECT_EQ(tables::format_time(-12'345), "-12.3 us");
  EXPECT_EQ(tables::format_time(7.2e12), "7200 s");
  EXPECT_EQ(tables::format_bytes(3'221'225'472), "3.22 GB");
}

}  // namespace
}  // namespace tcmpi
