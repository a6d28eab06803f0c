package block

import "bytes"

// The lines with which git opens and closes a conflict.
const (
	conflictOpening = "<<<<<<< "
	conflictClosing = ">>>>>>> "
)

func hasConflictMarkers(content []byte) bool {
	return countLines(content, conflictOpening) > 0 && countLines(content, conflictClosing) > 0
}

// GitLeftConflict reports whether found has conflict markers from git. Markers
// that the wanted text holds too are only an example in a prompt.
func GitLeftConflict(found, wanted []byte) bool {
	return hasConflictMarkers(found) && countLines(found, conflictOpening) > countLines(wanted, conflictOpening)
}

// conflictCrosses reports whether a conflict lies partly in our block and
// partly in the team's text.
func conflictCrosses(content []byte, at Span) bool {
	before, block, after := content[:at.Start], content[at.Start:at.End], content[at.End:]
	openAtStart := countLines(before, conflictOpening) > countLines(before, conflictClosing)
	closedAfterEnd := countLines(after, conflictClosing) > countLines(after, conflictOpening)
	opened, closed := countLines(block, conflictOpening), countLines(block, conflictClosing)
	if opened == 0 && bytes.Count(block, []byte(blockStart)) > 1 { // each side has a block
		return true
	}
	return opened != closed && (openAtStart || closedAfterEnd)
}

// countLines counts the lines that start with prefix.
func countLines(content []byte, prefix string) int {
	count := bytes.Count(content, []byte("\n"+prefix))
	if bytes.HasPrefix(content, []byte(prefix)) {
		count++
	}
	return count
}
