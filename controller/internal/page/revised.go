package page

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// Offer is a revision that could not be pushed. Merges is set when it brings the base in.
type Offer struct {
	Patch  string
	Merges bool
}

// Revised tells of a revision of a person's pull request, in the room that the status comment leaves. offer may be nil.
func Revised(facts Facts, offer *Offer) (string, error) {
	const room, roomForPatch = 45000, 30000
	// A page would not give such a patch back byte for byte.
	if offer != nil && (len(offer.Patch) > roomForPatch || !utf8.ValidString(offer.Patch) || strings.ContainsAny(offer.Patch, "\r\x00")) {
		offer = &Offer{Merges: offer.Merges}
	}
	for _, d := range []detail{fullDetail(), leastDetail()} {
		text, err := render("revised.md.tmpl", struct {
			Facts
			Offer *Offer
		}{facts, offer}, d)
		if err != nil || utf8.RuneCountInString(text) <= room {
			return text, err
		}
	}
	return "", errors.New("the account of the revision does not fit GitHub's limit")
}
