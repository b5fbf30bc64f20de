//! Dividing tasks among jobs.

/// A job of more tasks than this would lose much if it were lost.
const MOST_TASKS: usize = 1000;
/// What any task takes on a shared file system, in seconds.
const OVERHEAD: f64 = 0.05;

/// Fills jobs with up to `room` seconds of work each, longest first. A task that takes more has a
/// job to itself.
pub fn pack<T>(mut tasks: Vec<(f64, T)>, room: f64) -> Vec<Vec<T>> {
    tasks.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut jobs, mut left) = (Vec::<Vec<T>>::new(), 0.0);
    for (seconds, task) in tasks {
        let seconds = seconds + OVERHEAD;
        match jobs.last_mut().filter(|job| seconds <= left && job.len() < MOST_TASKS) {
            Some(job) => job.push(task),
            None => {
                jobs.push(vec![task]);
                left = room;
            }
        }
        left -= seconds;
    }
    jobs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_tasks_go_alone_and_first_and_short_ones_together() {
        let tasks = [1.0, 500.0, 40.0, 2.0, 70.0, f64::INFINITY].into_iter().zip(0..).collect();
        assert_eq!(pack(tasks, 100.0), [vec![5], vec![1], vec![4], vec![2, 3, 0]]);
        let sizes = pack(vec![(0.0, ()); 2500], 1e6).iter().map(Vec::len).collect::<Vec<_>>();
        assert_eq!(sizes, [1000, 1000, 500]);
    }
}
