import kaldi_native_fbank as kaldi
import numpy as np

from tests.material import KNOWN, samples
from voxweigh.features.filterbank import log_mel, streamed_log_mel


def test_it_is_kaldis_filterbank():
    audio, options = samples(KNOWN, 3), kaldi.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(16_000, (audio * 32768).tolist())
    expected = np.stack([bank.get_frame(n) for n in range(bank.num_frames_ready)])
    np.testing.assert_allclose(log_mel(audio) + 2 * np.log(32768), expected, atol=5e-3)


def test_block_edges_leave_no_trace():
    audio = samples(KNOWN, 3)
    streamed = streamed_log_mel(np.split(audio, [7, 399, 10_001, 30_000]))
    np.testing.assert_allclose(streamed, log_mel(audio), atol=0.02)
