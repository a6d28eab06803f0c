package comments

import (
	"maps"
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

func TestForeign(t *testing.T) {
	for _, c := range []struct {
		file, source, languages string
		want                    []int
	}{
		{"a.py", sample, "en", []int{1, 2, 10, 12}},
		{"a.py", sample, "zh-CN", []int{12}},
		{"a.py", sample, "zh ru", nil},
		{"a.go", "a := `\n// 文本`\nb := \"// 文本\" /* one\n注释 */\nc := `\\` // 注释\n", "en", []int{4, 5}},
		{"a.tsx", "<a>https://a.test 文本</a>\n{/* 注释 */}\n", "en", []int{2}},
		{"a.sh", "echo ${#a} 文本 '# 文本'\necho # 注释\n", "en", []int{2}},
		{"a.rs", "fn f<'a>(x: &str) {}\n/// 注释\n", "en", []int{2}},
		{"a.md", "# 标题\n", "en", nil},
	} {
		if got := slices.Sorted(maps.Keys(Foreign(c.file, c.source, strings.Fields(c.languages)))); !slices.Equal(got, c.want) {
			t.Errorf("%s in %s: got lines %v, want %v", c.file, c.languages, got, c.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("a.py", sample)
	f.Add("a.py", "'''open\\")
	f.Add("a.go", "/*/")
	f.Fuzz(func(t *testing.T, file, source string) {
		for _, span := range Find(file, source) {
			if line := strings.Count(source[:span.Start], "\n") + 1; line != span.Line || span.End > len(source) {
				t.Errorf("%+v starts on line %d", span, line)
			}
		}
	})
}
