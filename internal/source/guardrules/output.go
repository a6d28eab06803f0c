package guardrules

import (
	"cmp"
	"regexp/syntax"
	"strconv"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
)

type outputRules struct {
	Diff struct {
		Lines   int `yaml:"max_added_lines"`
		Files   int `yaml:"max_changed_files"`
		Exclude []string
	}
	Style struct {
		Indent  int    `yaml:"python_indent"`
		Quotes  string `yaml:"quote_style"`
		Exclude []string
	}
	Security struct {
		Scan    bool `yaml:"secrets_scan"`
		Exclude []string
	}
	Docstrings struct {
		Required  bool
		Languages []string
		Exclude   []string
	}
	Patterns []struct {
		Name, Regex, Message string
		Paths                []string
	} `yaml:"forbidden_patterns"`
}

func (f *guardFile) output() {
	var file struct {
		Bare   outputRules `yaml:",inline"`
		Output outputRules
	}
	if f.load(&file) {
		f.outputRules(file.Bare, nil)
		f.outputRules(file.Output, keyPath{"output"})
	}
}

func (f *guardFile) outputRules(output outputRules, top keyPath) {
	exclude := f.globs(output.Diff.Exclude, top.key("diff").key("exclude"))
	for _, size := range []SizeRule{
		{Rule{Kind: MaxAddedLines}, output.Diff.Lines, exclude},
		{Rule{Kind: MaxChangedFiles}, output.Diff.Files, exclude},
	} {
		at := top.key("diff").key(string(size.Kind))
		if f.doc.Find(at...) != nil && f.check(size.Limit > 0, at, "a limit must be 1 or more") {
			size.At = f.doc.At(at...)
			f.guard.Sizes = append(f.guard.Sizes, size)
		}
	}
	f.python(output, top)
	if at := top.key("security"); output.Security.Scan {
		rule := f.rule(SecretsScan, "", at.key("secrets_scan"))
		f.guard.Secrets = append(f.guard.Secrets, SecretsRule{rule, f.globs(output.Security.Exclude, at.key("exclude"))})
	}
	for i, pattern := range output.Patterns {
		at := top.key(string(ForbiddenPatterns)).index(i)
		_, err := syntax.Parse(pattern.Regex, syntax.Perl)
		f.check(pattern.Regex != "", at, "a pattern needs a regex")
		f.check(err == nil, at.key("regex"), "%v", err)
		rule := f.rule(ForbiddenPatterns, cmp.Or(pattern.Name, strconv.Itoa(i+1)), at)
		rule.Message = pattern.Message
		f.guard.Patterns = append(f.guard.Patterns, PatternRule{rule, f.globs(pattern.Paths, at.key("paths")), pattern.Regex})
	}
}

func (f *guardFile) python(output outputRules, top keyPath) {
	style, docstrings := top.key("style"), top.key("docstrings")
	unstyled := f.globs(output.Style.Exclude, style.key("exclude"))
	undocumented := f.globs(output.Docstrings.Exclude, docstrings.key("exclude"))
	add := func(kind Kind, at keyPath, exclude match.PathGlobs, values ...string) {
		f.guard.Python = append(f.guard.Python, ListRule{f.rule(kind, "", at), values, exclude})
	}
	at := style.key("python_indent")
	if f.doc.Find(at...) != nil && f.check(output.Style.Indent > 0, at, "an indent must be 1 or more") {
		add(PythonIndent, at, unstyled, strconv.Itoa(output.Style.Indent))
	}
	at, quotes := style.key("quote_style"), output.Style.Quotes
	if quotes != "" && f.check(quotes == "double" || quotes == "single", at, "quotes are double or single") {
		add(QuoteStyle, at, unstyled, quotes)
	}
	if output.Docstrings.Required {
		add(Docstrings, docstrings.key("required"), undocumented)
	}
	for i, language := range output.Docstrings.Languages {
		const message = "unknown language %q; give a two-letter code such as en or zh"
		f.check(LanguageScripts(language) != nil, docstrings.key("languages").index(i), message, language)
	}
	if len(output.Docstrings.Languages) > 0 {
		rule := f.rule(DocstringLanguages, "", docstrings.key("languages"))
		f.guard.Languages = append(f.guard.Languages, ListRule{rule, output.Docstrings.Languages, undocumented})
	}
}
