package python

import (
	"slices"
	"strings"
	"testing"
)

const sample = `"""模块说明"""
# 注释 isn't a docstring
greeting = "你好"
names = [
    "张三",
]
def f(x: str = "默认"):
    r"""Scale by α, as Müller did.

    返回结果
    """
class A: 'Класс'
`

func TestForeignDocstrings(t *testing.T) {
	for languages, want := range map[string][]int{"en": {1, 10, 12}, "zh-CN": {12}, "zh ru": nil} {
		var lines []int
		for _, finding := range foreignDocstrings([]Source{{Text: sample}}, strings.Fields(languages)) {
			lines = append(lines, finding.Line)
		}
		if !slices.Equal(lines, want) {
			t.Errorf("%s: got lines %v, want %v", languages, lines, want)
		}
	}
}

func FuzzDocstrings(f *testing.F) {
	f.Add(sample)
	f.Add("'''open\\")
	f.Fuzz(func(t *testing.T, source string) {
		lines := strings.Split(source, "\n")
		for _, doc := range docstrings(source) {
			if first, _, _ := strings.Cut(doc.text, "\n"); !strings.Contains(lines[doc.line-1], first) {
				t.Errorf("%q is not on line %d", first, doc.line)
			}
		}
	})
}
