//! A continuous-batching scheduler, through plain `extern "C"`: scheduler CONFIG.JSON
//!   rustc --edition 2021 main.rs -o scheduler $(pkg-config --libs gpuperf)
mod gpuperf;

use gpuperf::*;
use std::collections::VecDeque;
use std::ffi::{CStr, CString};

struct Sequence {
    id: u64, // in the pool; 0 while it waits
    past: u32,
    pending: u32,
    outputs_left: u32,
}

struct Scheduler {
    deployment: Owned,
    pool: Owned,
    corrector: Owned,
    running: Vec<Sequence>,
    waiting: VecDeque<Sequence>,
}

impl Scheduler {
    unsafe fn new(device_name: &CStr, model_path: &CStr, config: &DeploymentConfig) -> Result<Scheduler, String> {
        let device = make(gpuperf_device_free, |out, error| gpuperf_device_open(device_name.as_ptr(), out, error))?;
        let model = make(gpuperf_model_free, |out, error| gpuperf_model_load(model_path.as_ptr(), out, error))?;
        let deployment = make(gpuperf_deployment_free, |out, error| {
            gpuperf_deployment_create(device.0, model.0, config, out, error)
        })?;
        let mut sizes: KvPoolConfig = defaults();
        call(|error| gpuperf_deployment_pool(deployment.0, &mut sizes, error))?;
        let pool = make(gpuperf_kv_pool_free, |out, error| gpuperf_kv_pool_create(&sizes, out, error))?;
        let corrector = make(gpuperf_corrector_free, |out, error| gpuperf_corrector_create(0, out, error))?;
        Ok(Scheduler { deployment, pool, corrector, running: Vec::new(), waiting: VecDeque::new() })
    }

    /// Decides a step that should take at most `seconds`, and gives the tokens that each running sequence computes.
    unsafe fn plan(&mut self, seconds: f64) -> Result<(Admission, Vec<u32>), String> {
        let (past, pending): (Vec<u32>, Vec<u32>) =
            self.running.iter().chain(&self.waiting).map(|each| (each.past, each.pending)).unzip();
        let mut tokens = vec![0; past.len()];
        let queue = Queue {
            running: self.running.len() as u32,
            waiting: self.waiting.len() as u32,
            past_tokens: past.as_ptr(),
            pending_tokens: pending.as_ptr(),
            scheduled_tokens: tokens.as_mut_ptr(),
            pool: self.pool.0,
            corrector: self.corrector.0,
            step_seconds: seconds,
            ..defaults()
        };
        let mut admission: Admission = defaults();
        call(|error| gpuperf_admission_choose(self.deployment.0, &queue, &mut admission, error))?;

        // No step both preempts and admits. A preempted sequence computes all its tokens again.
        for each in self.running.split_off(self.running.len() - admission.preempted as usize).into_iter().rev() {
            call(|error| gpuperf_kv_pool_release(self.pool.0, each.id, error))?;
            self.waiting.push_front(Sequence { id: 0, past: 0, pending: each.past + each.pending, ..each });
        }
        self.running.extend(self.waiting.drain(..admission.admitted as usize));
        tokens.truncate(self.running.len());
        Ok((admission, tokens))
    }

    /// Takes the step's blocks. An engine would now read the block tables, and run the model.
    unsafe fn allocate(&mut self, tokens: &[u32]) -> Result<(), String> {
        for (each, &count) in self.running.iter_mut().zip(tokens).filter(|(_, &count)| count > 0) {
            let (request, mut grant) = (KvRequest { tokens: count, ..defaults() }, defaults::<KvGrant>());
            call(|error| match each.id {
                0 => gpuperf_kv_pool_admit(self.pool.0, &request, &mut grant, error),
                id => gpuperf_kv_pool_extend(self.pool.0, id, &request, &mut grant, error),
            })?;
            assert!(grant.granted == 1, "the plan counted these blocks");
            each.id = grant.sequence;
        }
        Ok(())
    }

    /// Learns from the time that the step took, and moves each sequence on.
    unsafe fn finish(&mut self, tokens: &[u32], seconds: f64) -> Result<(), String> {
        let past: Vec<u32> = self.running.iter().map(|each| each.past).collect();
        let step = Step { batch: past.len() as u32, new_lens: tokens.as_ptr(), past_lens: past.as_ptr(), ..defaults() };
        call(|error| gpuperf_corrector_observe(self.corrector.0, self.deployment.0, &step, seconds, error))?;
        for (each, count) in self.running.iter_mut().zip(tokens) {
            each.past += count;
            each.pending -= count;
            if each.pending == 0 {
                each.pending = 1;
                each.outputs_left -= 1;
            }
            if each.outputs_left == 0 {
                call(|error| gpuperf_kv_pool_release(self.pool.0, each.id, error))?;
            }
        }
        self.running.retain(|each| each.outputs_left > 0);
        Ok(())
    }
}

fn main() -> Result<(), String> {
    let path = std::env::args().nth(1).ok_or("give the path of a config.json")?;
    let (device, path) = (CString::new("h100").unwrap(), CString::new(path).unwrap());
    unsafe {
        let config = DeploymentConfig { max_context: 4096, kv_blocks: 2048, ..defaults() };
        let mut scheduler = Scheduler::new(&device, &path, &config)?;
        scheduler.waiting.extend((0..64).map(|i| Sequence {
            id: 0,
            past: 0,
            pending: 200 + 20 * i,
            outputs_left: 300,
        }));
        let (mut steps, mut preempted, mut longest) = (0, 0, 0f64);
        while !(scheduler.running.is_empty() && scheduler.waiting.is_empty()) {
            let (admission, tokens) = scheduler.plan(0.025)?;
            scheduler.allocate(&tokens)?;
            scheduler.finish(&tokens, admission.step_seconds)?; // an engine would pass the time that it measured
            steps += 1;
            preempted += admission.preempted;
            longest = longest.max(admission.step_seconds);
        }
        println!("64 requests in {} steps of at most {:.0} ms; {} preemptions", steps, longest * 1e3, preempted);
    }
    Ok(())
}
