package guardrules

import (
	"slices"
	"strings"
	"unicode"
)

// LanguageScripts returns the writing systems of a language, given a code such
// as "en" or "zh-CN", or nil for an unknown one. Latin is always among them,
// since text about code names identifiers.
func LanguageScripts(code string) []*unicode.RangeTable {
	code, _, _ = strings.Cut(strings.ToLower(strings.ReplaceAll(code, "_", "-")), "-")
	for codes, scripts := range map[string][]*unicode.RangeTable{
		"en af ca cs cy da de es et eu fi fr ga gl hr hu id is it lt lv ms nb nl nn no pl pt ro sk sl sq sv sw tl tr vi": nil,

		"ru be bg kk mk sr uk": {unicode.Cyrillic},
		"zh":                   {unicode.Han},
		"ja":                   {unicode.Han, unicode.Hiragana, unicode.Katakana},
		"ko":                   {unicode.Hangul, unicode.Han},
		"ar fa ur":             {unicode.Arabic},
		"hi mr ne":             {unicode.Devanagari},
		"el":                   {unicode.Greek},
		"he":                   {unicode.Hebrew},
		"th":                   {unicode.Thai},
		"bn":                   {unicode.Bengali},
		"ta":                   {unicode.Tamil},
	} {
		if slices.Contains(strings.Fields(codes), code) {
			return append(scripts, unicode.Latin)
		}
	}
	return nil
}
