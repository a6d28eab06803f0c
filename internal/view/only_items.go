package view

import "github.com/trellis-gen/trellis-gen/platforms"

// ItemsOf returns the Items of a client's view, without reading its instructions and settings.
func (r *Reader) ItemsOf(p *platforms.Platform) []*Item {
	v := &View{Platform: p}
	r.addItems(v)
	return v.Items
}
