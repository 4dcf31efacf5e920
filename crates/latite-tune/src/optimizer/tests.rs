use super::Optimizer;

const SIDE: u8 = 6;
const OPTIMUM: [u8; 5] = [4, 1, 3, 2, 5];

/// Every point with ranks below `SIDE` on so many axes.
fn cube(axes: u32) -> Vec<Vec<u8>> {
    let side = usize::from(SIDE);
    let point = |index| (0..axes).map(|axis| (index / side.pow(axis) % side) as u8).collect();
    (0..side.pow(axes)).map(point).collect()
}

/// A steep valley around `OPTIMUM`, next to a region that fails.
fn seconds(point: &[u8]) -> Option<f64> {
    let steps: u8 = point.iter().zip(OPTIMUM).map(|(rank, best)| rank.abs_diff(best)).sum();
    (point[0] < 5).then(|| 1.6_f64.powi(steps.into()))
}

/// The points that `optimizer` measures, in order.
fn run(optimizer: &mut Optimizer, batches: usize, batch: usize) -> Vec<usize> {
    let mut measured = Vec::new();
    for _ in 0..batches {
        for point in optimizer.propose(batch) {
            optimizer.observe(point, seconds(optimizer.point(point)));
            measured.push(point);
        }
    }
    measured
}

#[test]
fn finds_the_optimum_in_a_hundredth_of_the_space() {
    for seed in 0..3 {
        let mut optimizer = Optimizer::new(&cube(5), &[], seed);
        let measured = run(&mut optimizer, 19, 4);
        assert!(measured.iter().any(|&point| optimizer.point(point) == OPTIMUM), "seed {seed}");
    }
}

#[test]
fn proposes_the_starts_and_then_stays_among_good_points() {
    let points = cube(5);
    let starts = [[3, 1, 3, 3, 4], [4, 2, 2, 2, 3]]
        .map(|start| points.iter().position(|point| *point == start).unwrap());
    let mut optimizer = Optimizer::new(&points, &starts, 0);
    let measured = run(&mut optimizer, 20, 2);
    assert_eq!(measured[..2], starts);
    assert!(measured.iter().any(|&point| optimizer.point(point) == OPTIMUM));
    // Under a tenth of the space is this fast.
    let good = |&&point: &&usize| seconds(optimizer.point(point)).is_some_and(|time| time < 11.0);
    assert!(measured.iter().filter(good).count() > measured.len() / 2);
}

#[test]
fn proposes_every_unobserved_point_once() {
    let mut optimizer = Optimizer::new(&cube(3), &[7, 7, 0], 0);
    optimizer.observe(0, Some(1.0));
    let mut proposed = optimizer.propose(5);
    proposed.extend(run(&mut optimizer, 14, 16));
    proposed.sort_unstable();
    assert_eq!(proposed, Vec::from_iter(1..216));
    assert!(optimizer.propose(1).is_empty());
}

#[test]
fn exhausts_a_space_whatever_the_times() {
    for time in [None, Some(1.0), Some(0.0), Some(f64::NAN), Some(f64::MAX)] {
        let mut optimizer = Optimizer::new(&cube(2), &[], 0);
        for _ in 0..36 {
            let point = optimizer.propose(1)[0];
            optimizer.observe(point, time);
        }
        assert!(optimizer.propose(1).is_empty());
    }
    assert!(Optimizer::new(&[], &[], 0).propose(1).is_empty());
    assert_eq!(Optimizer::new(&cube(0), &[], 0).propose(2), [0]);
}

#[test]
fn the_seed_decides_the_course() {
    let course = |seed| run(&mut Optimizer::new(&cube(4), &[], seed), 10, 3);
    assert_eq!(course(1), course(1));
    assert_ne!(course(1), course(2));
}
