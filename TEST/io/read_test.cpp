#include <gtest/gtest.h>

#include <clocale>

#include "base/parallel.h"
#include "io/samples.h"
#include "io/scratch.h"

namespace arborlu::detail::io {
namespace {

using namespace std::complex_literals;
using test::contains;
using test::Scratch;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string banner(const std::string& kind) { return "%%MatrixMarket matrix " + kind + "\n"; }

Values read_values(const std::string& name, const std::string& text) {
  return values_of(read_text(name, text));
}

const std::map<std::string, std::string> texts{
    {"a.mtx", sample_mtx}, {"a.DAT", sample_dat}, {"a.datnh", sample_datnh}, {"a.rua", sample_rua}};

TEST(Read, TextFormatsAgreeHoweverTheyWereSaved) {
  for (const auto& [name, text] : texts)
    for (const std::string& saved :
         {text, replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"), "\xef\xbb\xbf" + text,
          replaced(text, "\n", "\n\n"), "\n" + text, text.substr(0, text.size() - 1),
          replaced(text, "\n", " \n"), replaced(text, " ", "\t")})
      EXPECT_EQ(read_values(name, saved), sample()) << name << "\n" << saved;
}

TEST(Read, AHeaderOutranksTheSuffix) {
  EXPECT_EQ(read_values("a.dat", replaced(sample_mtx, "%%MatrixMarket matrix", " %matrixmarket MATRIX")),
            sample());
  EXPECT_EQ(read_values("a.txt", sample_rua), sample());
}

TEST(Read, BinaryFilesTellTheirScalarByTheirLength) {
  EXPECT_EQ(read_values("a.bin", sample_bin), sample());
  EXPECT_EQ(read_values("a.bin", sample_pattern_bin + raw<float>({1.5, -2, 30, 0.25})), sample());
  EXPECT_EQ(read_values("a.bin", sample_pattern_bin + raw<double>({1.5, 0, -2, 0, 30, 0, 0.25, 0})),
            sample());
}

TEST(Read, GzipIsTransparentEvenInSeveralMembers) {
  const Scratch scratch;
  write_text(scratch.path("head.gz"), sample_dat.substr(0, 9));
  write_text(scratch.path("tail.gz"), sample_dat.substr(9));
  std::string packed = scratch.read("head.gz") + scratch.read("tail.gz");
  ASSERT_EQ(packed[0], '\x1f');
  EXPECT_EQ(read_values("a.dat.GZ", packed), sample());
  EXPECT_PRED2(contains, refusal([&] { read_text("a.dat.gz", packed.substr(0, packed.size() - 3)); }),
               "truncated");
  packed[packed.size() - 6] ^= 1;
  EXPECT_PRED2(contains, refusal([&] { read_text("a.dat.gz", packed); }), "damaged");
}

TEST(Read, NumbersHaveEverySpellingInAnyLocale) {
  std::setlocale(LC_ALL, "de_DE.UTF-8");  // Where it is installed, this has a decimal comma.
  const std::map<std::string, double> spellings{
      {"+1.0", 1}, {"1.0D+02", 100}, {"-.5d-1", -0.05},      {"1.5+100", 1.5e100},
      {"12.", 12}, {"1e-400", 0},    {"4.9e-324", 4.9e-324}, {"7 % note", 7}};
  for (const auto& [word, value] : spellings)
    EXPECT_EQ(read_values("a.datnh", "1.0 +1.00e+00 " + word), (Values{{{0, 0}, value}})) << word;
  std::setlocale(LC_ALL, "C");
}

TEST(Read, FortranFieldsHaveImpliedDecimalsAndScaleFactors) {
  const std::string head =
      "\n 3 1 1 1 1\nrua 3 3 4\n(4I2)(4I2)(1P,4F8.2)(4F8.2)\nF 1 0\n 1 3 4 5\n 1 3 2 3\n";
  EXPECT_EQ(read_values("a.rb", head + "    1500-20.0000 3.0D 01  2.5-01\n 9 9 9\n"), sample());
}

std::string boeing(const std::string& counts, const std::string& formats, const std::string& body) {
  return "title\n" + counts + "\nRUA 3 3 4 0\n" + formats + "\n" + body;
}

// The fields run together or have nines between them, so that they can be read only by the right columns.
TEST(Read, FortranFormatsPlaceTheirFields) {
  const std::map<std::string, std::string> indices{
      {"(1X,8I1)", "91345\n91323\n"},          {"(2(i1, 1x))", "1939\n4959\n1939\n2939\n"},
      {"(2(2(I1),TR2))", "139945\n139923\n"},  {"(T3,2I1,TL4,2I1)", "4513\n2313\n"},
      {"(1X,I1,2(I1))", "9134\n5\n9132\n3\n"}, {"(SP,BN,4I2.1:)", "1 +3 4 5\n01030203\n"}};
  for (const auto& [format, lines] : indices)
    EXPECT_EQ(
        read_values("a", boeing("0", fmt::format("{0}{0}(4F5.2)", format), lines + "1.5 -2. 30. .25\n")),
        sample())
        << format;
}

TEST(Read, FortranValuesHaveEverySpelling) {
  const std::map<std::string, std::string> values{
      {"(3(1P,E9.2))", " 1.50E+00-2.00E+00 3.00E+01\n 2.50E-01\n"},
      {"(4E7.2)", "  150+0  -20+1 .3+002   25-0\n"},
      {"(4D8.1)", " 1.5 D 0   - 2.0     3D2 2.5d-01\n"},
      {"(F4.1,2P,(F6.0))", " 1.5 -200.\n 3000.\n   25.\n"},
      {"(-1P,2ES6.3E1,0P,2G4.2)", "   150  -2003000  25\n"},
      {"(BZ,4F4.2)", " 15 -2  3     25\n"}};
  for (const auto& [format, lines] : values)
    EXPECT_EQ(read_values("a", boeing("0", "(4I1)(4I1)" + format, "1345\n1323\n" + lines)), sample())
        << format;
  for (const char* format : {"(4E7.2", "()", "(1X)", "(0I5)", "(I0)", "(P,I5)", "(4I5/)", "(T0,I5)",
                             "(I5,(1X))", "(99999(99999(I1)))", "(99999(99999()),I5)"})
    EXPECT_PRED2(contains,
                 refusal([&] { read_text("a", boeing("0", std::string("(4I1)(4I1)") + format, "1\n")); }),
                 "line 4: the format of the values is");
}

TEST(Read, BlankFortranFieldsAreZeroUnlessValuesWereLost) {
  const auto file = [](const std::string& counts, const std::string& lines) {
    return boeing(counts, "(4I1)(4I1)(2F5.2)", "1345\n1323\n" + lines);
  };
  const auto read = [&](const std::string& lines) {
    return read_text("a", file("4 1 1 2", lines), true, ARBORLU_DOUBLE).doubles;
  };
  EXPECT_EQ(read("      2.00\n 3.00\n"), (Array<double>{0, 2, 3, 0}));
  EXPECT_EQ(read("\r\n 3.00 4.00\r\n"), (Array<double>{0, 0, 3, 4}));
  EXPECT_EQ(read(" 1.00 2.00\n          \n"), (Array<double>{1, 2, 0, 0}));
  EXPECT_EQ(read("\n 1.00 2.00\n\n 3.00 4.00\n"), (Array<double>{1, 2, 3, 4}));
  for (const char* lost : {" 1.00 2.00\n 3.00", " 1.00 2.00\n\n", " 1.00 2.00\n3.0\n", " 1.00 2.00\n1 2 3\n"})
    EXPECT_NE(refusal([&] { read(lost); }), "accepted") << lost;
  EXPECT_PRED2(contains, refusal([&] { read_text("a", file("6 1 1 4", " 1.00\n 2.00\n 3.00\n 4.00\n")); }),
               "line 7: the value in field 2 is missing");
}

TEST(Read, SpconvertTripletsNeedNoHeader) {
  std::string saved;
  for (const auto& [place, value] : sample())
    saved += fmt::format("{:16.7e}{:16.7e}{:16.7e}\n", place.first + 1.0, place.second + 1.0, value.real());
  Values sized = sample();
  sized[{3, 3}] = 0;
  for (const char* name : {"a.dat", "a.txt", "a.mat", "a.datnh"}) {
    EXPECT_EQ(read_values(name, saved), sample()) << name;
    EXPECT_EQ(read_values(name, saved + "4 4 0\n"), sized) << name;
    EXPECT_EQ(read_values(name, "4 4 0\n" + saved), sized) << name;
    EXPECT_EQ(read_values(name, "1 1 1\n2 2 5\n"), (Values{{{0, 0}, 1.0}, {{1, 1}, 5.0}})) << name;
    EXPECT_EQ(read_values(name, "1.0e0 1.0e0 2.5e0 3.0e0\n"), (Values{{{0, 0}, 2.5 + 3i}})) << name;
  }
  // A line of sizes is never added to the diagonal, however it is spelled and whether or not its count is
  // right.
  EXPECT_EQ(read_values("a.dat", "3.0e+00 3.0e+00 4.0e+00\n" + saved), sample());
  EXPECT_PRED2(contains, refusal([&] { read_text("a.dat", "3.0e0 3.0e0 5.0e0\n" + saved); }), "truncated");
  EXPECT_PRED2(contains, refusal([&] { read_text("a.dat", "3 3 2\n" + saved); }), "name the file .datnh");
  EXPECT_PRED2(contains, refusal([] { read_text("dense.txt", "2 1 0\n1 2 1\n0 1 2\n"); }), "unknown format");
}

TEST(Read, ABinaryFileWhoseOrderLooksLikeGzipIsNotUnpacked) {
  constexpr Index n = 0x8b1f;
  std::vector<Index> words{n, n};
  for (Index j = 0; j <= n; ++j) words.push_back(j);
  for (Index j = 0; j < n; ++j) words.push_back(j);
  EXPECT_EQ(read_text("a.bin", raw(words) + raw(std::vector<double>(n, 1))).rows, n);
}

TEST(Read, SymmetriesAreMirrored) {
  const std::map<std::string, std::complex<double>> images{
      {"symmetric", 1.0 + 2i}, {"hermitian", 1.0 - 2i}, {"skew-symmetric", -1.0 - 2i}};
  for (const auto& [symmetry, image] : images) {
    const Values whole{{{1, 0}, 1.0 + 2i}, {{0, 1}, image}};
    const std::string head = banner("coordinate complex " + symmetry) + "2 2 1\n";
    EXPECT_EQ(read_values("a", head + "2 1 1 2"), whole);
    EXPECT_EQ(read_values("a", head + fmt::format("1 2 {} {}", image.real(), image.imag())), whole);
    EXPECT_EQ(read_values("a", banner("array complex " + symmetry) + "2 2\n" +
                                   (symmetry == "skew-symmetric" ? "1 2" : "0 0\n1 2\n0 0")),
              whole);
  }
}

TEST(Read, ASymmetricFileGivesItsLowerTriangle) {
  const Stored a = read_text("a", banner("coordinate pattern symmetric") + "3 3 2\n1 2\n3 1\n", false);
  EXPECT_EQ(a.symmetry, ARBORLU_SYMMETRIC);
  EXPECT_EQ(values_of(a), (Values{{{1, 0}, 1.0}, {{2, 0}, 1.0}}));
  EXPECT_EQ(read_text("a", banner("array complex hermitian") + "1 1\n1 0", false).symmetry,
            ARBORLU_HERMITIAN);
}

TEST(Read, EachScalarTypeGetsItsOwnLayout) {
  EXPECT_EQ(read_text("a.datnh", "1 1 .5", true, ARBORLU_FLOAT).singles, Array<float>{0.5});
  EXPECT_EQ(read_text("a.datnh", "1 1 .5", true, ARBORLU_DOUBLE).doubles, Array<double>{0.5});
  EXPECT_EQ(read_text("a.datnh", "1 1 .5 2", true, ARBORLU_COMPLEX_FLOAT).singles, (Array<float>{0.5, 2}));
  EXPECT_PRED2(contains, refusal([] { read_text("a.datnh", "1 1 .5 2", true, ARBORLU_DOUBLE); }),
               "are complex");
  EXPECT_EQ(refusal([] { read_text("a.datnh", "1 1 5\n\n1 1 1e39", true, ARBORLU_FLOAT); }),
            "a.datnh, line 3: the value 1e+39 overflows single precision");
}

TEST(Read, BadInputNamesTheFileTheLineAndTheCause) {
  const auto mtx = [](const char* from, const char* to) { return replaced(sample_mtx, from, to); };
  const auto rua = [](const char* from, const char* to) { return replaced(sample_rua, from, to); };
  const std::string both = "2 2 2\n1 2 5\n2 1 5\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a.mtx, line 4: the value has a comma", mtx("1.5", "1,5")},
      {"a.mtx, line 4: the value is NaN", mtx("1.5", "nan")},
      {"a.mtx, line 4: the value is '1e999', which is infinite", mtx("1.5", "1e999")},
      {"a.mtx, line 4: the value is '1.5\\x1b', which is not a number", mtx("1.5", "1.5\x1b")},
      {"a.mtx, line 4: the value is missing", mtx("1.5", "")},
      {"a.mtx, line 4: there is more on the line than a real entry", mtx("1.5", "1.5 2")},
      {"a.mtx, line 5: the row index is 4, out of the range 1 to 3", mtx("3 1 -2", "4 1 -2")},
      {"a.mtx, line 5: the column index is 0, out of the range", mtx("3 1 -2", "3 0 -2")},
      {"a.mtx, line 5: the row index is '1.000', which is not an integer", mtx("3 1 -2", "1.000 1 -2")},
      {"a.mtx, line 7: the file ends after 4 of the 2000000000 entries", mtx("3 3 4", "3 3 2000000000")},
      {"a.mtx, line 7: the file goes on after the 3 entries", mtx("3 3 4", "3 3 3")},
      {"a.mtx, line 3: the number of rows is 3000000000, above the limit", mtx("3 3 4", "3000000000 3 4")},
      {"a.mtx: the order is 2000000000, but 4 entries", mtx("3 3 4", "2000000000 2000000000 4")},
      {"a.mtx: the matrix is 3 x 4, not square", mtx("3 3 4", "3 4 4")},
      {"a.mtx, line 1: the banner's field is 'quaternion'", mtx("real", "quaternion")},
      {"a.mtx, line 4: diagonal entry 1 is not zero", mtx("general", "skew-symmetric")},
      {"a.mtx, line 3: diagonal entry 1 is not real", banner("array complex hermitian") + "1 1\n1 1"},
      {"a.mtx, line 4: both triangles are stored", banner("coordinate real symmetric") + both},
      {"a.mtx, line 3: the file ends after 1 of the 4000000000000",
       banner("array real general") + "2000000 2000000\n1"},
      {"a.mtx, line 1: expected a banner", sample_dat},
      {"a.mtx: this is UTF-16", "\xff\xfe%"},
      {"a.mtx: the zip data is damaged", "PK\x03\x04"},
      {"a.mtx: this is a MATLAB file, which is not read; convert it with SciPy", "MATLAB 5.0 MAT-file"},
      {"a.mat: this is a MATLAB file (save it with -v7 first", "MATLAB 7.3 MAT-file"},
      {"a.mat: this is a MATLAB file,", raw<Index>({2, 5, 3, 0, 2, 'A'})},
      {"a.npy: this is a NumPy file", "\x93NUMPY\1"},
      {"a.txt: unknown format", sample_dat},
      {"a.dat, line 3: entry (3, 1) is out of the range", replaced(sample_dat, "1 1 1.5", "0 0 1.5")},
      {"a.datnh, line 1: this could be a header or an entry", sample_dat},
      {"a.rua, line 3: type 'RUE' is elemental", rua("RUA", "RUE")},
      {"a.rua, line 4: the format of the values is '(2A10)'", rua("2E10.3", "2A10")},
      {"a.rua, line 5: the column starts fall from 4 to 3", rua(" 1 3 4 5", " 1 4 3 5")},
      {"a.rua, line 5: the columns hold 5 entries", rua(" 1 3 4 5", " 1 3 4 6")},
      {"a.rua, line 6: the row index is 9, out of the range", rua("1323", "1923")},
      {"a.rua, line 8: the value in field 2 is NaN", rua("2.500E-01", "      NaN")},
      {"a.rua, line 8: the file ends inside a field", rua("2.500E-01\n", "2.5")},
      {"a.rua, line 8: the file ends before", rua("3 3 4 0", "3 3 2000000000 0")},
      {"a.bin: 71 bytes do not match", sample_bin.substr(0, 71)},
      {"a.bin: the row index of entry 0 is 7", raw<Index>({1, 1, 0, 1, 7, 0})},
      {"a.bin: entry 0, at (0, 0) counted from 0, is NaN", raw<Index>({1, 1, 0, 1, 0, -1})}};
  for (const auto& c : cases) {
    const std::string name = c.first.substr(0, c.first.find_first_of(",:"));
    EXPECT_EQ(refusal([&] { read_text(name, c.second); }).substr(0, c.first.size()), c.first);
  }
}

TEST(Read, MissingEmptyAndUnreadableFilesAreBadInput) {
  const Scratch scratch;
  const auto cause = [](const std::string& path) {
    return refusal([&] { read_matrix(nullptr, path, ARBORLU_DOUBLE, {}); });
  };
  EXPECT_PRED2(contains, cause(scratch.path("none.mtx")), "none.mtx: cannot open");
  EXPECT_PRED2(contains, cause(scratch.write("empty.mtx", "")), "empty.mtx: the file is empty");
  EXPECT_PRED2(contains, cause(scratch.path()), "cannot read");
}

TEST(Read, ThreadsKeepTheOrderAndReportTheFirstError) {
  constexpr Index n = 100000;
  const ThreadScope threads(3);
  std::string text;
  for (Index i = 0; i < n; ++i) text += fmt::format("{0} {0} {0}.5\n\n", i);
  const Stored a = read_text("a.datnh", text, true, ARBORLU_DOUBLE);
  ASSERT_EQ(length(a.row), n);
  for (Index i = 0; i < n; ++i) ASSERT_TRUE(a.row[i] == i && a.column[i] == i && a.doubles[i] == i + 0.5);
  text = replaced(replaced(text, " 90000.5", " x"), " 50000.5", " y");
  EXPECT_PRED2(contains, refusal([&] { read_text("a.datnh", text); }), "line 100001: the value is 'y'");
}

TEST(Read, AFileInPiecesIsMappedAndAStreamIsCopied) {
  const Scratch scratch;
  std::string text = sample_mtx;
  Count pieces = 0;
  const auto read = [&](std::FILE* stream) {
    read_matrix_in_pieces(stream, scratch.write("a", text), ARBORLU_DOUBLE, {}, {3, 16},
                          [&](const Stored& piece) { EXPECT_EQ(piece.row.size(), pieces++ == 0 ? 3 : 1); });
  };
  const std::string before = std::filesystem::temp_directory_path();
  setenv("TMPDIR", scratch.path("absent").c_str(), 1);
  read(nullptr);
  EXPECT_EQ(pieces, 2);
  EXPECT_PRED2(contains, refusal([&] { read(stream_of(text).get()); }, ARBORLU_IO_FAILURE), "TMPDIR");
  setenv("TMPDIR", scratch.path().c_str(), 1);
  pieces = 0;
  read(stream_of(text).get());
  EXPECT_EQ(pieces, 2);
  EXPECT_EQ(scratch.files(), 1);
  setenv("TMPDIR", before.c_str(), 1);
}

TEST(ReadDense, SparseAndSymmetricColumnsAreFilledIn) {
  const auto read = [](const std::string& text) { return read_columns(text, 2).doubles; };
  EXPECT_EQ(read(banner("coordinate real general") + "2 2 3\n2 1 5\n1 2 1\n1 2 2"),
            (Array<double>{0, 5, 3, 0}));
  EXPECT_EQ(read(banner("array integer symmetric") + "2 2\n1\n2\n3"), (Array<double>{1, 2, 2, 3}));
  EXPECT_PRED2(contains, refusal([&] { read(sample_mtx); }), "there are 3 rows, but the matrix has 2");
  EXPECT_PRED2(contains, refusal([&] { read(banner("coordinate real general") + "2 2000000000 0"); }),
               "only 0");
  EXPECT_PRED2(contains, refusal([] { read_columns(replaced(sample_rua, "RUA 3 3", "RSA 4 3"), 4); }),
               "claims a symmetry, but 4 x 3 is not square");
}

TEST(ReadDense, APlainColumnHasOneValueALine) {
  EXPECT_EQ(read_columns("# b\r\n 1.5D0\r\n\r\n-2 % last", 2).doubles, (Array<double>{1.5, -2}));
  EXPECT_EQ(read_columns("1\n2\n", 2, ARBORLU_COMPLEX_DOUBLE).doubles, (Array<double>{1, 0, 2, 0}));
  EXPECT_EQ(read_columns("1 2\n3 4\n", 2, ARBORLU_COMPLEX_DOUBLE).doubles, (Array<double>{1, 2, 3, 4}));
  const std::map<std::string, std::string> causes{
      {"1\n2\n3\n", "b: there are 3 rows, but the matrix has 2"},
      {"1 2\n3 4\n", "line 1: a plain column has one value a line"},
      {"1\n3 4\n", "line 2: there is more on the line"},
      {"1,5\n2\n", "line 1: the value has a comma"},
      {"load\n1\n2\n", "line 1: the value is 'load'"},
      {"% nothing\n", "there are no values"},
      {sample_rua, "square Harwell-Boeing matrix"}};
  for (const auto& c : causes) EXPECT_PRED2(contains, refusal([&] { read_columns(c.first, 2); }), c.second);
}

}  // namespace
}  // namespace arborlu::detail::io
