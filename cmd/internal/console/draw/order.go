package draw

import (
	"cmp"
	"slices"
)

// order sweeps to and fro, sorting each layer by its neighbours, and keeps the order with the fewest crossings.
// Until placeAcross, a slot's y is only its place in its layer.
func (l *layout) order() {
	members := l.inReadingOrder()
	fewest := -1
	for sweep := range 9 {
		layers, standing := make([][]*slot, len(members)), l.clusterOrder()
		visit, neighbours := slices.All(members), func(s *slot) []*slot { return s.before }
		if sweep%2 == 1 {
			visit, neighbours = slices.Backward(members), func(s *slot) []*slot { return s.after }
		}
		for i, layer := range visit {
			for _, s := range layer {
				if near := neighbours(s); len(near) > 0 {
					s.at.y = mean(near)
				}
			}
			layers[i] = l.arrange(nil, i, layer, standing)
			members[i] = slices.DeleteFunc(slices.Clone(layers[i]), func(s *slot) bool { return s.borders != nil })
			for n, s := range members[i] {
				s.at.y = (float64(n) + 0.5) / float64(len(layer))
			}
		}
		if count := crossings(members); fewest < 0 || count < fewest {
			fewest, l.layers = count, layers
		}
		if fewest == 0 {
			break
		}
	}
}

// inReadingOrder fills the layers depth first, so that a tree has no crossings and keeps its author's order.
func (l *layout) inReadingOrder() (layers [][]*slot) {
	seen := map[*slot]bool{}
	var visit func(*slot)
	visit = func(s *slot) {
		if seen[s] {
			return
		}
		for seen[s] = true; len(layers) <= s.layer; {
			layers = append(layers, nil)
		}
		layers[s.layer], s.at.y = append(layers[s.layer], s), float64(len(seen))/float64(len(l.slots))
		for _, next := range s.after {
			visit(next)
		}
	}
	for _, s := range l.slots {
		if len(s.before) == 0 {
			visit(s)
		}
	}
	return layers
}

// clusterOrder returns where each cluster's members lie on average. Clusters keep one order in all layers, or they would cross.
func (l *layout) clusterOrder() map[*cluster]float64 {
	members, standing := map[*cluster][]*slot{}, map[*cluster]float64{}
	for _, s := range l.slots {
		for k := s.in; k != nil; k = k.in {
			members[k] = append(members[k], s)
		}
	}
	for k, all := range members {
		standing[k] = mean(all)
	}
	return standing
}

// arrange sorts the slots that one cluster has in a layer, with those of each inner cluster together between its borders.
func (l *layout) arrange(in *cluster, layer int, slots []*slot, standing map[*cluster]float64) (row []*slot) {
	type item struct {
		slot *slot
		key  float64
	}
	var items []item
	held := map[*cluster][]*slot{}
	for _, s := range slots {
		k := s.in
		if k == in {
			items = append(items, item{s, s.at.y})
			continue
		}
		for k.in != in {
			k = k.in
		}
		held[k] = append(held[k], s)
	}
	var inner []*cluster
	for _, k := range l.clusters {
		if k.in == in && k.spans(layer) {
			key := standing[k]
			if held[k] != nil {
				key = mean(held[k])
			}
			inner, items = append(inner, k), append(items, item{nil, key})
		}
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.key, b.key) })
	slices.SortStableFunc(inner, func(a, b *cluster) int { return cmp.Compare(standing[a], standing[b]) })
	for _, each := range items {
		if each.slot != nil {
			row = append(row, each.slot)
			continue
		}
		k := inner[0]
		row, inner = append(append(append(row, k.low), l.arrange(k, layer, held[k], standing)...), k.high), inner[1:]
	}
	return row
}

func crossings(layers [][]*slot) (count int) {
	for _, layer := range layers {
		var reached []float64 // by the slots so far, in order
		for _, s := range layer {
			for _, next := range s.after {
				upTo, _ := slices.BinarySearch(reached, next.at.y+1e-9)
				count += len(reached) - upTo
			}
			for _, next := range s.after {
				at, _ := slices.BinarySearch(reached, next.at.y)
				reached = slices.Insert(reached, at, next.at.y)
			}
		}
	}
	return count
}
