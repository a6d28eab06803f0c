package generators

import (
	"cmp"
	"slices"
)

// An Account says what became of one part of the source on each platform.
type Account struct {
	Kind      string     `json:"kind"`
	Name      string     `json:"name"`
	Source    string     `json:"source"`
	Platforms []Delivery `json:"platforms"`
}

// A Delivery is what one platform gets of that part: the files, and the losses.
type Delivery struct {
	Platform string   `json:"platform"`
	Paths    []string `json:"paths"`
	Remarks  []Remark `json:"remarks"`
}

// A Remark is one Loss of a Delivery.
type Remark struct {
	Class  Class  `json:"class"`
	Detail string `json:"detail"`
	// Fix is what the user can do about it, and Accepted is true if the config lists it.
	Fix      string `json:"fix,omitempty"`
	Accepted bool   `json:"accepted,omitempty"`
}

// Accounts lists every item, and every setting or hook that has a loss.
func (p *Project) Accounts() []*Account {
	var accounts []*Account
	byKey := map[[3]string]*Account{}
	account := func(kind, name, source string) *Account {
		key := [3]string{kind, name, source}
		if byKey[key] == nil {
			byKey[key] = &Account{Kind: kind, Name: name, Source: source, Platforms: []Delivery{}}
			accounts = append(accounts, byKey[key])
		}
		return byKey[key]
	}
	for _, item := range p.Source.Items() {
		account(string(item.Kind), item.Name, item.Source)
	}
	for _, placed := range p.Output.Placements {
		a := account(string(placed.Item.Kind), placed.Item.Name, placed.Item.Source)
		for _, platform := range placed.Platforms {
			delivery := a.delivery(platform)
			delivery.Paths = append(delivery.Paths, placed.Path)
		}
	}
	for _, loss := range p.Output.Losses {
		delivery := account(loss.Kind, loss.Name, loss.Source).delivery(loss.Platform)
		delivery.Remarks = append(delivery.Remarks, Remark{loss.Class, loss.Detail, loss.Fix, loss.Accepted})
	}
	return accounts
}

func (a *Account) delivery(platform string) *Delivery {
	byName := func(d Delivery, name string) int { return cmp.Compare(d.Platform, name) }
	i, found := slices.BinarySearchFunc(a.Platforms, platform, byName)
	if !found {
		a.Platforms = slices.Insert(a.Platforms, i, Delivery{Platform: platform, Paths: []string{}, Remarks: []Remark{}})
	}
	return &a.Platforms[i]
}
