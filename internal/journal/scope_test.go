package journal

import "testing"

func TestWhichScopeCoversWhich(t *testing.T) {
	all := &Scope{}
	shop := &Scope{Deployments: []string{"shop"}}
	both := &Scope{Deployments: []string{"k8s", "shop"}}
	web := &Scope{Instances: []string{"web"}}
	web0 := &Scope{Instances: []string{"web/0"}}
	named := &Scope{Names: []string{"db.internal"}}
	// In each pair the first covers the second, and not the other way round.
	for _, pair := range [][2]*Scope{
		{all, nil}, {all, shop}, {both, shop}, {all, both}, {all, web}, {web, web0}, {named, all}, {named, shop},
		{web, {Instances: []string{"shop/web/0a1b"}}},
		{{Names: []string{"DB.internal", "x"}}, named},
	} {
		if wide, narrow := pair[0], pair[1]; !wide.Covers(narrow) || narrow.Covers(wide) || !narrow.Covers(narrow) {
			t.Errorf("%v should cover %v, and only that way", wide.Flags(), narrow.Flags())
		}
	}
	for _, pair := range [][2]*Scope{
		{shop, web}, {web0, {Instances: []string{"web/1"}}}, {shop, {Deployments: []string{"k8s"}}},
		{named, {Names: []string{"db.internal."}}}, {all, {Deployments: []string{"shop"}, Names: []string{"x"}}},
	} {
		a, b := pair[0], pair[1]
		if joined := a.With(b); a.Covers(b) || b.Covers(a) || !joined.Covers(a) || !joined.Covers(b) {
			t.Errorf("only %v should cover both %v and %v", joined.Flags(), a.Flags(), b.Flags())
		}
	}
}
